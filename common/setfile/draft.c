#include "common/setfile/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FILE_MODE = 0600
};

struct Draft {
    char *path, *name;
    char *interim_name;
    bool has_interim_name;
    int folder, file;
};

static bool fail(const Draft *draft, ErrorKind kind, GError **error)
{
    int cause = errno;
    error_set(error, kind, "could not write \"%s\": %s", draft->path, g_strerror(cause));
    return (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        && error_set_hint(error, "Make room, or give --out a place on another disk.");
}

/* A file without a name leaves nothing behind even after a kill, but NFS and the FAT of portable disks have none. */
static bool create(Draft *draft)
{
    draft->file = openat(draft->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, FILE_MODE);
    if (draft->file < 0 && errno == EOPNOTSUPP) {
        draft->file = openat(draft->folder, draft->interim_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, FILE_MODE);
        draft->has_interim_name = draft->file >= 0;
    }
    return draft->file >= 0;
}

Draft *draft_new(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path), *unique = g_uuid_string_random();
    g_autoptr(Draft) draft = g_new(Draft, 1);
    *draft =
        (Draft){g_strdup(path), g_path_get_basename(path), g_strdup_printf("longhaul-%s.partial", unique), .file = -1};
    draft->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (draft->folder >= 0 && create(draft)) || fail(draft, ERROR_REFUSED, error) ? g_steal_pointer(&draft) : NULL;
}

void draft_free(Draft *draft)
{
    if (draft->file >= 0)
        close(draft->file);
    if (draft->has_interim_name)
        unlinkat(draft->folder, draft->interim_name, 0);
    if (draft->folder >= 0)
        close(draft->folder);
    g_free(draft->interim_name);
    g_free(draft->name);
    g_free(draft->path);
    g_free(draft);
}

bool draft_write(Draft *draft, uint64_t offset, Span bytes, GError **error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = pwrite(draft->file, bytes.bytes + done, bytes.size - done, (off_t)(offset + done));
        if (written < 0)
            return fail(draft, ERROR_FAILED, error);
        done += (size_t)written;
    }
    return true;
}

/* A link cannot replace a file, so the way leads through the interim name. */
bool draft_publish(Draft *draft, GError **error)
{
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", draft->file);
    if (fsync(draft->file) != 0
        || (!draft->has_interim_name
            && linkat(AT_FDCWD, unnamed, draft->folder, draft->interim_name, AT_SYMLINK_FOLLOW) != 0))
        return fail(draft, ERROR_FAILED, error);
    draft->has_interim_name = renameat(draft->folder, draft->interim_name, draft->folder, draft->name) != 0;
    return (!draft->has_interim_name && fsync(draft->folder) == 0) || fail(draft, ERROR_FAILED, error);
}
