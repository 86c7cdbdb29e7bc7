/* The command status: shows the runs in the target database, once or until they end. */
#include <stdio.h>
#include <unistd.h>

#include "agent-target/options.h"
#include "agent-target/watch/overview.h"
#include "agent-target/watch/survey.h"
#include "common/base/thread.h"
#include "common/display/columns.h"
#include "common/display/screen.h"

enum {
    SHOWN_TABLES = 20,
    JSON_DIGITS = 15,
    POLL_MS = 1000,
    PRINT_MS = 10000,
    /* How long an interrupted run is watched, as systemd or the job itself may be about to resume it. */
    RESUME_WAIT_MS = 60000,
};

/* Under --watch, each JSON document is one line. */
static void print(const json_t *survey, const TargetOptions *options)
{
    g_autofree char *text = options->json
        ? json_dumps(survey, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(JSON_DIGITS) | JSON_INDENT(options->watch ? 0 : 2))
        : overview_render(survey, SHOWN_TABLES);
    printf("%s%s", text, options->json || options->watch ? "\n" : "");
    (void)fflush(stdout);
}

/* The lines that fit the terminal, with as many tables as leave room for the rest. */
static GStrv fit(const json_t *survey)
{
    size_t width, height;
    screen_measure(&width, &height);
    g_auto(GStrv) lines = NULL;
    for (size_t tables = MIN(height, SHOWN_TABLES); !lines || (tables > 0 && g_strv_length(lines) > height); tables--) {
        g_autofree char *text = overview_render(survey, tables);
        g_strfreev(lines);
        lines = g_strsplit(g_strchomp(text), "\n", -1);
    }
    g_autoptr(GStrvBuilder) fitted = g_strv_builder_new();
    for (size_t i = 0; lines[i] && i < height; i++) {
        g_autoptr(GString) line = g_string_new(lines[i]);
        columns_truncate(line, width);
        g_strv_builder_add(fitted, line->str);
    }
    return g_strv_builder_end(fitted);
}

/* Returns the survey in which nothing is left to wait for. `screen` is NULL without a terminal. */
static json_t *follow(Session *session, const TargetOptions *options, Screen *screen, GError **error)
{
    int64_t attended_ms = now_ms(), print_due_ms = 0;
    do {
        json_auto_t *survey = survey_take(session, error);
        if (!survey)
            return NULL;
        if (json_is_true(json_object_get(survey, "running")))
            attended_ms = now_ms();
        else if (!survey_has_interrupted_run(survey) || now_ms() - attended_ms > RESUME_WAIT_MS)
            return json_incref(survey);

        if (screen) {
            screen_show(screen, fit(survey));
        } else if (now_ms() >= print_due_ms) {
            print(survey, options);
            print_due_ms = now_ms() + PRINT_MS;
        }
        if (ferror(stdout)) {
            error_set(error, ERROR_STOPPED, "nothing reads the output any more");
            return NULL;
        }
    } while (stop_sleep(NULL, POLL_MS, error));
    return NULL;
}

ExitStatus status_command(const TargetOptions *options, GError **error)
{
    g_autoptr(Session) session = session_open(options->db, SESSION_WRITING, NULL, error);
    if (!session)
        return error_exit_status(*error);

    Screen screen = {0};
    bool redraws = !options->json && isatty(STDOUT_FILENO) && screen_is_terminal();
    json_auto_t *survey =
        options->watch ? follow(session, options, redraws ? &screen : NULL, error) : survey_take(session, error);
    screen_show(&screen, NULL);
    if (error_is(*error, ERROR_STOPPED)) {
        g_clear_error(error);
        return EXIT_INTERRUPTED;
    }
    if (!survey)
        return error_exit_status(*error);
    print(survey, options);
    return options->watch && survey_has_interrupted_run(survey) ? EXIT_INTERRUPTED : EXIT_EQUAL;
}
