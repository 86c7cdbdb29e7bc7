#include "common/manager/manager.h"

#include <inttypes.h>
#include <signal.h>
#include <systemd/sd-daemon.h>

#include "common/base/log.h"
#include "common/base/pulse.h"
#include "common/base/thread.h"
#include "common/manager/journal.h"

static uint64_t watchdog_us;

static void *feed_watchdog(void *unused)
{
    for (;; g_usleep(watchdog_us / 4)) {
        if (pulse_age_ms() < (int64_t)(watchdog_us / 1000 / 2))
            sd_notify(0, "WATCHDOG=1");
    }
    return unused;
}

/* The thread gets no signals, whichever of them the program goes on to block and wait for. */
static void start_feeding(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pulse_beat();
    pthread_detach(thread_start(feed_watchdog, NULL));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void manager_attach(void)
{
    if (journal_is_stderr())
        log_set_journal(journal_write);
    if (sd_watchdog_enabled(0, &watchdog_us) > 0)
        start_feeding();
}

void manager_set_run(int run_id)
{
    journal_set_run(run_id);
}

void manager_ready(void)
{
    sd_notify(0, "READY=1");
}

void manager_reloading(void)
{
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, g_get_monotonic_time());
}

void manager_status(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *status = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A newline would begin another assignment. */
    g_autofree char *printable = log_printable(status);
    sd_notifyf(0, "STATUS=%s", printable);
}
