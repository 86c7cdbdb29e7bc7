/* A socket in the place of systemd's, to hear what a service tells it. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Opens a socket under a name that the kernel picks, and makes it NOTIFY_SOCKET. */
static inline int notify_listen(void)
{
    struct sockaddr_un address = {AF_UNIX};
    socklen_t size = sizeof address;
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    cr_assert(listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0
              && getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    address.sun_path[0] = '@';
    g_setenv("NOTIFY_SOCKET", address.sun_path, true);
    return listener;
}

/* The next message, which lasts until the next call, or "" if none comes in time. */
static inline const char *notify_next(int listener, int timeout_ms)
{
    static char message[4096];
    ssize_t size = poll(&(struct pollfd){listener, POLLIN}, 1, timeout_ms) > 0
        ? recv(listener, message, sizeof message - 1, 0)
        : 0;
    message[MAX(size, 0)] = '\0';
    return message;
}
