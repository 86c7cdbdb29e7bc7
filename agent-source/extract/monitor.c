#include "agent-source/extract/monitor.h"

#include <signal.h>
#include <stdio.h>

#include "common/base/log.h"
#include "common/base/thread.h"
#include "common/display/log_files.h"
#include "common/display/screen.h"

enum {
    TICK_MS = 200,
    SAVE_INTERVAL_MS = 1000,
    LINE_INTERVAL_MS = 10000,
    FILE_MODE = 0600,
};

struct Monitor {
    const SourceOptions *options;
    pthread_t thread;
    atomic_bool ending, log_failed;

    pthread_mutex_t screen_mutex; /* Nothing is logged under it. */
    Screen screen;

    pthread_mutex_t mutex; /* For what follows. */
    Progress progress;     /* Without a stage between extractions. */
    char *counts_path;
    json_t *last; /* The counts at the end of the last extraction. */
    int64_t save_due_ms, line_due_ms;
};

static sigset_t request_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    return signals;
}

void monitor_reserve_signal(void)
{
    sigset_t signals = request_signal();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static void print_line(Monitor *monitor, const char *text)
{
    LOCKED(&monitor->screen_mutex);
    screen_print(&monitor->screen, text);
}

/* A log that cannot be written is worth one warning, and not the extraction. */
static void note_failure(Monitor *monitor, const GError *failure)
{
    if (atomic_exchange(&monitor->log_failed, true))
        return;
    g_autofree char *printable = log_printable(failure->message), *text = g_strconcat("warning: ", printable, NULL);
    print_line(monitor, text);
}

static void add_to_log(Monitor *monitor, const char *text)
{
    g_autoptr(GError) failure = NULL;
    if (!log_files_append(monitor->options->log_dir, NULL, text, &failure))
        note_failure(monitor, failure);
}

static void take_message(void *monitor, const LogLine *line)
{
    print_line(monitor, line->text);
    add_to_log(monitor, line->without_rows ? line->without_rows : line->text);
}

static void show_block(Monitor *monitor, GStrv lines)
{
    LOCKED(&monitor->screen_mutex);
    screen_show(&monitor->screen, lines);
}

static void save(Monitor *monitor, const json_t *counts)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = json_dumps(counts, JSON_ENSURE_ASCII | JSON_INDENT(2));
    if (!g_file_set_contents_full(monitor->counts_path, text, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, FILE_MODE,
                                  &failure))
        note_failure(monitor, failure);
}

static void print(Monitor *monitor, const json_t *counts)
{
    g_autofree char *text = monitor->options->json ? json_dumps(counts, JSON_ENSURE_ASCII) : counts_table(counts);
    show_block(monitor, NULL);
    (void)puts(text);
    (void)fflush(stdout);
}

static void show_progress(Monitor *monitor)
{
    bool terminal = screen_is_terminal(), saves = now_ms() >= monitor->save_due_ms;
    if (!terminal && !saves)
        return;
    json_auto_t *counts = counts_take(&monitor->progress);
    if (terminal) {
        size_t width, height;
        screen_measure(&width, &height);
        show_block(monitor, counts_block(counts, width, height));
    } else if (now_ms() >= monitor->line_due_ms) {
        g_autofree char *summary = counts_summary(counts);
        log_info("%s", summary);
        monitor->line_due_ms = now_ms() + LINE_INTERVAL_MS;
    }
    if (saves) {
        save(monitor, counts);
        monitor->save_due_ms = now_ms() + SAVE_INTERVAL_MS;
    }
}

static void tick(Monitor *monitor, bool requested)
{
    LOCKED(&monitor->mutex);
    const Progress *progress = &monitor->progress;
    if (requested) {
        json_auto_t *counts = progress->stage ? counts_take(progress) : json_incref(monitor->last);
        if (counts)
            print(monitor, counts);
    }
    if (progress->lease && lease_touch(progress->lease, NULL))
        show_progress(monitor);
}

static void *run(void *data)
{
    Monitor *monitor = data;
    sigset_t signals = request_signal();
    for (;;) {
        bool requested = sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = TICK_MS * 1000000L}) == SIGUSR1;
        if (monitor->ending)
            return NULL;
        tick(monitor, requested);
    }
}

Monitor *monitor_start(const SourceOptions *options, GError **error)
{
    if (!log_files_prepare(options->log_dir, error))
        return NULL;
    Monitor *monitor = g_new(Monitor, 1);
    *monitor = (Monitor){options, .screen_mutex = PTHREAD_MUTEX_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER};
    log_redirect(take_message, monitor);
    monitor->thread = thread_start(run, monitor);
    return monitor;
}

void monitor_free(Monitor *monitor)
{
    monitor->ending = true;
    pthread_kill(monitor->thread, SIGUSR1);
    pthread_join(monitor->thread, NULL);
    log_redirect(NULL, NULL);
    json_decref(monitor->last);
    g_free(monitor->counts_path);
    g_free(monitor);
}

void monitor_begin(Monitor *monitor, const char *name, const char *path)
{
    LOCKED(&monitor->mutex);
    monitor->progress = (Progress){"starting", path, now_ms()};
    g_free(monitor->counts_path);
    monitor->counts_path = g_strconcat(monitor->options->log_dir, "/", name, ".counts.json", NULL);
    monitor->save_due_ms = 0;
    monitor->line_due_ms = now_ms() + LINE_INTERVAL_MS;
}

void monitor_stage(Monitor *monitor, const char *stage, Lease *lease, const Writing *writing)
{
    LOCKED(&monitor->mutex);
    monitor->progress.stage = stage;
    monitor->progress.lease = lease;
    monitor->progress.writing = writing;
}

void monitor_end(Monitor *monitor, const char *stage)
{
    LOCKED(&monitor->mutex);
    show_block(monitor, NULL);
    if (stage) {
        monitor->progress.stage = stage;
        json_decref(monitor->last);
        monitor->last = counts_take(&monitor->progress);
        g_autofree char *table = counts_table(monitor->last);
        add_to_log(monitor, table);
    }
    if (monitor->last)
        save(monitor, monitor->last);
    if (stage)
        print(monitor, monitor->last);
    monitor->progress = (Progress){0};
}
