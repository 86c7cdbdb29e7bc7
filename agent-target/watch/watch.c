/*
 * A thread that is stuck on the database cannot be hurried, so watch_free leaves it behind. That is why the thread
 * and the job own the watch together, and why the thread touches the job only under the lock, before `ended`.
 */
#include "agent-target/watch/watch.h"

#include "agent-target/report/lines.h"
#include "agent-target/watch/gauges.h"
#include "agent-target/watch/progress.h"
#include "common/base/log.h"
#include "common/base/pulse.h"
#include "common/base/thread.h"
#include "common/display/figure.h"
#include "common/manager/manager.h"

enum {
    TICK_MS = 1000,
    FINAL_WAIT_MS = 100,
};

struct Watch {
    Report *report;
    Link *link;
    MetricsServer *metrics;
    Progress *progress; /* The thread's. */
    atomic_int run_id;
    atomic_int_least64_t leased_at_s;

    pthread_t thread;
    pthread_mutex_t mutex; /* Guards what follows. */
    pthread_cond_t changed;
    ProgressFigures figures;
    bool ended;    /* The figures are final, and the report and the link may be gone. */
    bool finished; /* The thread is done with the database. */
};

static void write_metrics(void *data, Metrics *metrics)
{
    Watch *watch = data;
    gauges_write_report(metrics, watch->report);
    gauges_write_link(metrics, watch->link, watch->leased_at_s);
}

typedef struct {
    ProgressFigures *figures;
    char *line;
} Reading;

static void read_report(void *data, const ReportRun *run)
{
    Reading *reading = data;
    g_strlcpy(reading->figures->stage, run->stage, sizeof reading->figures->stage);
    reading->figures->wire_bytes = run->work.wire_bytes;
    reading->figures->totals = state_totals(run, now_ms());
    reading->line = lines_progress(run, now_ms());
}

/* Takes the job's figures, and shows them to systemd. */
static void look(Watch *watch)
{
    watch->figures = (ProgressFigures){
        .run_id = watch->run_id,
        .bottleneck = link_bottleneck(watch->link),
        .link_down = link_is_down(watch->link),
        .rate_limit = link_rate_limit(watch->link),
    };
    Reading reading = {&watch->figures};
    report_read(watch->report, read_report, &reading);
    manager_status("%s%s", watch->figures.link_down ? "the link is down; " : "", reading.line);
    g_free(reading.line);
}

/* Returns false with the final figures. */
static bool await_tick(Watch *watch, ProgressFigures *figures)
{
    LOCKED(&watch->mutex);
    for (int64_t due_ms = now_ms() + TICK_MS; !watch->ended && now_ms() < due_ms;)
        thread_wait(&watch->changed, &watch->mutex, due_ms - now_ms());
    if (!watch->ended)
        look(watch);
    *figures = watch->figures;
    return !watch->ended;
}

static void obey(Watch *watch, const ProgressAnswer *answer)
{
    LOCKED(&watch->mutex);
    watch->leased_at_s = answer->leased_at_s;
    if (watch->ended || answer->rate_limit == link_rate_limit(watch->link))
        return;
    link_set_rate_limit(watch->link, answer->rate_limit);
    if (answer->rate_limit)
        log_info("the rate limit is now %s", figure_bit_rate((double)answer->rate_limit).text);
    else
        log_info("the rate limit is lifted");
}

static void finish(Watch *watch)
{
    LOCKED(&watch->mutex);
    watch->finished = true;
    pthread_cond_broadcast(&watch->changed);
}

static void *keep_watch(void *data)
{
    Watch *watch = data;
    pulse_ignore_this_thread();
    for (bool going = true; going;) {
        ProgressFigures figures;
        ProgressAnswer answer;
        going = await_tick(watch, &figures);
        if (figures.run_id && (going || progress_is_connected(watch->progress))
            && progress_record(watch->progress, &figures, &answer))
            obey(watch, &answer);
    }
    progress_free(watch->progress);
    finish(watch);
    g_atomic_rc_box_release(watch);
    return NULL;
}

Watch *watch_start(const TargetOptions *options, Report *report, Link *link, GError **error)
{
    Watch *watch = g_atomic_rc_box_new(Watch);
    *watch = (Watch){report, link, .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    watch->metrics = options->metrics ? metrics_serve(options->metrics, write_metrics, watch, error) : NULL;
    if (options->metrics && !watch->metrics) {
        g_atomic_rc_box_release(watch);
        return NULL;
    }
    watch->progress = progress_new(options->db);
    look(watch);
    manager_ready();
    watch->thread = thread_start(keep_watch, g_atomic_rc_box_acquire(watch));
    return watch;
}

/* Returns whether the thread came to its end in time. */
static bool end(Watch *watch)
{
    LOCKED(&watch->mutex);
    look(watch);
    watch->ended = true;
    pthread_cond_broadcast(&watch->changed);
    for (int64_t deadline_ms = now_ms() + FINAL_WAIT_MS; !watch->finished && now_ms() < deadline_ms;)
        thread_wait(&watch->changed, &watch->mutex, deadline_ms - now_ms());
    return watch->finished;
}

void watch_free(Watch *watch)
{
    if (!watch)
        return;
    metrics_server_free(watch->metrics);
    if (end(watch))
        pthread_join(watch->thread, NULL);
    else
        pthread_detach(watch->thread);
    g_atomic_rc_box_release(watch);
}

void watch_run(Watch *watch, int run_id)
{
    watch->run_id = run_id;
    manager_set_run(run_id);
}
