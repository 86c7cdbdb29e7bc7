#include "common/base/stop.h"

#include <signal.h>
#include <unistd.h>

#include "common/base/pulse.h"
#include "common/base/thread.h"

enum {
    GRACE_MS = 1500
};

static atomic_bool signalled, reloads, reload_wanted;
static sigset_t stopping_signals;
static ExitStatus forced_status;

static void *await_signal(void *unused)
{
    int number;
    while (sigwait(&stopping_signals, &number) == 0 && number == SIGHUP && reloads)
        reload_wanted = true;
    signalled = true;
    g_usleep((gulong)GRACE_MS * 1000);
    _exit((int)forced_status);
    return unused;
}

void stop_on_signals(ExitStatus status)
{
    forced_status = status;
    (void)signal(SIGPIPE, SIG_IGN);
    sigemptyset(&stopping_signals);
    sigaddset(&stopping_signals, SIGINT);
    sigaddset(&stopping_signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* As under nohup. */
        sigaddset(&stopping_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stopping_signals, NULL);
    pthread_detach(thread_start(await_signal, NULL));
}

bool stop_take_reload(void)
{
    reloads = true;
    return atomic_exchange(&reload_wanted, false);
}

void stop_raise(Stop *stop)
{
    stop->flag = true;
}

bool stop_raised(const Stop *stop)
{
    for (; stop; stop = stop->parent) {
        if (stop->flag || (stop->probe && stop->probe(stop->probe_data)))
            return true;
    }
    return signalled;
}

bool stop_check(const Stop *stop, GError **error)
{
    return !stop_raised(stop) || error_set(error, ERROR_STOPPED, signalled ? "stopped by a signal" : "called off");
}

bool stop_sleep(const Stop *stop, int64_t duration_ms, GError **error)
{
    int64_t deadline_ms = now_ms() + duration_ms;
    for (int64_t left_ms = duration_ms; left_ms > 0 && !stop_raised(stop); left_ms = deadline_ms - now_ms()) {
        pulse_beat();
        g_usleep((gulong)MIN(left_ms, STOP_POLL_MS) * 1000);
    }
    return stop_check(stop, error);
}
