#include "common/manager/journal.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every entry would name the same line of this file. */
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

static atomic_int current_run_id;

bool journal_is_stderr(void)
{
    struct stat stream;
    if (fstat(STDERR_FILENO, &stream) != 0)
        return false;
    g_autofree char *identity = g_strdup_printf("%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    return g_strcmp0(g_getenv("JOURNAL_STREAM"), identity) == 0;
}

void journal_set_run(int run_id)
{
    current_run_id = run_id;
}

GStrv journal_fields(const LogLine *line)
{
    static const int PRIORITIES[] = {[LEVEL_INFO] = LOG_INFO, [LEVEL_WARNING] = LOG_WARNING, [LEVEL_ERROR] = LOG_ERR};
    int run_id = current_run_id;
    GPtrArray *fields = g_ptr_array_new_null_terminated(0, NULL, true);
    g_ptr_array_add(fields, g_strconcat("MESSAGE=", line->without_rows ? line->without_rows : line->text, NULL));
    g_ptr_array_add(fields, g_strdup_printf("PRIORITY=%d", PRIORITIES[line->level]));
    g_ptr_array_add(fields, g_strconcat("SYSLOG_IDENTIFIER=", program_invocation_short_name, NULL));
    if (run_id)
        g_ptr_array_add(fields, g_strdup_printf("LONGHAUL_RUN=%d", run_id));
    if (line->table)
        g_ptr_array_add(fields, g_strconcat("LONGHAUL_TABLE=", line->table, NULL));
    return (GStrv)g_ptr_array_free(fields, false);
}

bool journal_write(const LogLine *line)
{
    g_auto(GStrv) fields = journal_fields(line);
    unsigned count = g_strv_length(fields);
    g_autofree struct iovec *vectors = g_new(struct iovec, count);
    for (size_t i = 0; i < count; i++)
        vectors[i] = (struct iovec){fields[i], strlen(fields[i])};
    return sd_journal_sendv(vectors, (int)count) >= 0;
}
