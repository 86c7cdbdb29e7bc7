#include "agent-source/extract/saves.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "common/base/thread.h"

enum {
    /* Editors take several steps to save. */
    QUIET_MS = 150,
    EVENTS = IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE | IN_ONLYDIR,
};

struct Saves {
    char *path;
    int descriptor;
    char *resolved; /* Where the path led last, or NULL if nowhere. */
    int folder;     /* The watch on that place's folder. */
    bool changed, open_for_writing;
    int64_t changed_ms;
};

static void note_change(Saves *saves, bool open_for_writing)
{
    saves->changed = true;
    saves->open_for_writing = open_for_writing;
    saves->changed_ms = now_ms();
}

/* A link may have been turned to another file, or the folder replaced. While the name is gone, its place is kept. */
static bool follow_name(Saves *saves)
{
    g_autofree char *resolved = realpath(saves->path, NULL);
    g_autofree char *folder = resolved ? g_path_get_dirname(resolved) : NULL;
    int watch = folder ? inotify_add_watch(saves->descriptor, folder, EVENTS) : -1;
    if (watch < 0)
        return false;
    if (watch == saves->folder && g_strcmp0(resolved, saves->resolved) == 0)
        return true;
    if (watch != saves->folder)
        inotify_rm_watch(saves->descriptor, saves->folder);
    saves->folder = watch;
    g_free(saves->resolved);
    saves->resolved = g_steal_pointer(&resolved);
    note_change(saves, false);
    return true;
}

static void read_events(Saves *saves)
{
    _Alignas(struct inotify_event) char bytes[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    const char *name = strrchr(saves->resolved, '/') + 1;
    for (ssize_t size; (size = read(saves->descriptor, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + size;) {
            const struct inotify_event *event = (const void *)at;
            if (event->mask & IN_Q_OVERFLOW
                || (event->wd == saves->folder && event->len && g_str_equal(event->name, name)))
                note_change(saves, event->mask & IN_MODIFY);
            at += sizeof *event + event->len;
        }
    }
}

Saves *saves_watch(const char *path, GError **error)
{
    g_autoptr(Saves) saves = g_new(Saves, 1);
    *saves = (Saves){g_strdup(path), inotify_init1(IN_NONBLOCK | IN_CLOEXEC), .folder = -1};
    if (saves->descriptor >= 0 && follow_name(saves))
        return g_steal_pointer(&saves);
    error_set(error, ERROR_REFUSED, "could not watch \"%s\": %s", path, g_strerror(errno));
    return NULL;
}

void saves_free(Saves *saves)
{
    if (saves->descriptor >= 0)
        close(saves->descriptor);
    g_free(saves->resolved);
    g_free(saves->path);
    g_free(saves);
}

bool saves_are_pending(Saves *saves)
{
    read_events(saves);
    follow_name(saves);
    return saves->changed;
}

bool saves_await(Saves *saves)
{
    while (!saves_are_pending(saves) || saves->open_for_writing || now_ms() - saves->changed_ms < QUIET_MS) {
        if (!stop_sleep(NULL, STOP_POLL_MS, NULL))
            return false;
    }
    saves->changed = false;
    return true;
}
