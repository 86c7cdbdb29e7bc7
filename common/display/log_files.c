#include "common/display/log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define RUN_STEM "longhaul"

enum {
    FOLDER_MODE = 0700,
    FILE_MODE = 0600,
    MAX_STEM_BYTES = 200,
    HASH_DIGITS = 16,
};

char *log_files_default_folder(void)
{
    /* systemd joins a unit's log directories with colons. */
    const char *folders = g_getenv("LOGS_DIRECTORY");
    size_t length = folders ? strcspn(folders, ":") : 0;
    return length > 0 ? g_strndup(folders, length) : g_build_filename(g_get_user_state_dir(), "longhaul", NULL);
}

static bool is_safe(gunichar character, bool first)
{
    return g_unichar_isalnum(character) || character == '_' || (!first && (character == '.' || character == '-'));
}

char *log_files_stem(const char *table)
{
    g_autofree char *valid = g_utf8_make_valid(table, -1);
    GString *name = g_string_new(NULL);
    for (const char *at = valid; *at && name->len < MAX_STEM_BYTES; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(name, is_safe(character, at == valid) ? character : '_');
    }
    /* No unchanged name holds a "~", so a changed one cannot collide with it. */
    if (name->len == 0 || !g_str_equal(name->str, table) || g_str_equal(table, RUN_STEM)) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, table, -1);
        g_string_append_printf(name, "~%.*s", HASH_DIGITS, hash);
    }
    return g_string_free(name, false);
}

char *log_files_name(const char *table)
{
    g_autofree char *stem = table ? log_files_stem(table) : g_strdup(RUN_STEM);
    return g_strconcat(stem, ".log", NULL);
}

/* Leaves the cause of a failure in errno. */
static bool append(const char *path, const char *bytes, size_t length)
{
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, FILE_MODE);
    if (file < 0)
        return false;
    for (ssize_t written = 0; length > 0 && (written = write(file, bytes, length)) > 0; bytes += written)
        length -= (size_t)written;
    return close(file) == 0 && length == 0;
}

bool log_files_prepare(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RUN_STEM ".log", NULL);
    if (g_mkdir_with_parents(folder, FOLDER_MODE) == 0 && append(path, "", 0))
        return true;
    error_set(error, ERROR_REFUSED, "could not write the log \"%s\": %s", path, g_strerror(errno));
    return error_set_hint(error, "Give --log-dir a folder that this user can write to.");
}

static GString *stamp_lines(const char *text)
{
    time_t now = time(NULL);
    struct tm utc;
    char stamp[32] = "";
    (void)strftime(stamp, sizeof stamp, "%Y-%m-%d %H:%M:%S ", gmtime_r(&now, &utc));

    GString *stamped = g_string_new(NULL);
    for (const char *line = text; *line;) {
        const char *end = strchrnul(line, '\n');
        g_string_append(stamped, stamp);
        g_string_append_len(stamped, line, end - line);
        g_string_append_c(stamped, '\n');
        line = *end ? end + 1 : end;
    }
    return stamped;
}

bool log_files_append(const char *folder, const char *table, const char *text, GError **error)
{
    g_autofree char *name = log_files_name(table);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GString) lines = stamp_lines(text);
    return append(path, lines->str, lines->len)
        || error_set(error, ERROR_FAILED, "could not write the log \"%s\": %s", path, g_strerror(errno));
}
