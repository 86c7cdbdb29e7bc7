#include "tests/system/harness/port.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/system/harness/test.h"

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static int bound_socket(int port)
{
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    require(fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0
                && bind(fd, (struct sockaddr *)&address, sizeof address) == 0,
            "could not bind port %d: %s", port, g_strerror(errno));
    return fd;
}

int port_reserve(void)
{
    struct sockaddr_in address = {0};
    require(getsockname(bound_socket(0), (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0,
            "could not name a port: %s", g_strerror(errno));
    return ntohs(address.sin_port);
}

int port_listen(int port)
{
    int fd = bound_socket(port);
    require(listen(fd, SOMAXCONN) == 0, "could not listen on port %d: %s", port, g_strerror(errno));
    return fd;
}

int port_connect(int port)
{
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}
