/* What the agents tell systemd. */
#include "tests/notify.h"
#include "tests/system/harness/harness.h"

/* Of the watchdog. A pulse that is half as old no longer feeds it. */
#define TIMEOUT_US "600000"

static int listen_as_systemd(void)
{
    g_setenv("WATCHDOG_USEC", TIMEOUT_US, true);
    return notify_listen();
}

static void await_message(int listener, const char *pattern)
{
    wait_until(text_count(notify_next(listener, 100), pattern) > 0);
}

/* More than the beat at the start could account for. */
static void await_watchdog(int listener)
{
    while (*notify_next(listener, 0)) {
    }
    for (int i = 0; i < 4; i++)
        await_message(listener, "^WATCHDOG=1$");
}

SystemTest(manager, hears_from_an_idle_source_agent)
{
    database_uri(SOURCE);
    certificates();
    int listener = listen_as_systemd();
    Program *serve = serve_start("");
    await_message(listener, "^READY=1$");
    await_message(listener, "^STATUS=Serving");
    await_watchdog(listener);

    kill(program_pid(serve), SIGHUP);
    await_message(listener, "^RELOADING=1\nMONOTONIC_USEC=\\d+$");
    await_message(listener, "^READY=1$");
}

SystemTest(manager, hears_from_a_job_that_waits_for_its_link)
{
    sql(SOURCE, "CREATE TABLE big AS SELECT md5(id::text) FROM generate_series(1, 20000) AS id");
    database_uri(TARGET);
    serve_program();
    int listener = listen_as_systemd();
    link_pause_after(100000);
    Program *copy = target_start("copy");
    await_message(listener, "^READY=1$");
    await_message(listener, "^STATUS=copying rows: \\d+%, 0 of 1 table,");
    await_watchdog(listener);

    link_resume();
    await_message(listener, "^STATUS=.*100%, 1 of 1 table, 20,000 rows");
    wait_until((notify_next(listener, 0), !program_is_running(copy)));
    assert_exit(copy, 0);
}
