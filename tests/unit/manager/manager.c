#include "common/manager/manager.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/pulse.h"
#include "common/manager/journal.h"
#include "tests/notify.h"

TestSuite(manager, .timeout = 60);

static void await_feeding(int listener)
{
    do
        pulse_beat();
    while (!g_str_equal(notify_next(listener, 10), "WATCHDOG=1"));
}

Test(manager, feeds_the_watchdog_only_while_there_is_a_pulse)
{
    int listener = notify_listen();
    g_setenv("WATCHDOG_USEC", "100000", true);
    g_unsetenv("WATCHDOG_PID");
    manager_attach();
    await_feeding(listener);

    int meals = 0;
    while (meals < 20 && *notify_next(listener, 300))
        meals++;
    cr_assert_lt(meals, 20);
    await_feeding(listener);
}

Test(manager, keeps_a_status_to_one_assignment)
{
    int listener = notify_listen();
    manager_status("copying %s", "t\nREADY=1");
    cr_assert_str_eq(notify_next(listener, 0), "STATUS=copying t\\x0aREADY=1");
}

Test(manager, takes_only_its_own_standard_error_for_the_journal)
{
    struct stat stream;
    cr_assert_eq(fstat(STDERR_FILENO, &stream), 0);
    g_autofree char *own = g_strdup_printf("%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    g_setenv("JOURNAL_STREAM", own, true);
    cr_assert(journal_is_stderr());
    g_setenv("JOURNAL_STREAM", "0:0", true);
    cr_assert_not(journal_is_stderr());
}

static char entry[1024];

static bool keep_entry(const LogLine *line)
{
    g_auto(GStrv) fields = journal_fields(line);
    g_autofree char *joined = g_strjoinv("|", fields);
    g_strlcpy(entry, joined, sizeof entry);
    return true;
}

Test(manager, gives_the_journal_priorities_and_fields)
{
    static char name[] = "agent";
    program_invocation_short_name = name;
    log_set_journal(keep_entry);
    log_warning("slow");
    cr_assert_str_eq(entry, "MESSAGE=warning: slow|PRIORITY=4|SYSLOG_IDENTIFIER=agent");
    manager_set_run(7);
    log_write(&(LogLine){LEVEL_INFO, "done", .table = "public.t"});
    cr_assert_str_eq(entry, "MESSAGE=done|PRIORITY=6|SYSLOG_IDENTIFIER=agent|LONGHAUL_RUN=7|LONGHAUL_TABLE=public.t");
}

Test(manager, keeps_a_detail_from_the_journal_only_if_it_may_quote_rows)
{
    g_autoptr(GError) error = NULL;
    error_set(&error, ERROR_FAILED, "it broke");
    error_set_detail(&error, "Key (id)=(1).");
    error_set_hint(&error, "Mend it.");
    log_set_journal(keep_entry);
    log_error(error);
    cr_assert(g_str_has_prefix(entry, "MESSAGE=error: it broke\ndetail: Key (id)=(1).\nhint: Mend it.|PRIORITY=3|"));
    error_set_sql(&error, "23505", NULL);
    log_error(error);
    cr_assert(g_str_has_prefix(entry, "MESSAGE=error: it broke\nhint: Mend it.|PRIORITY=3|"));
}
