#include "common/base/log.h"

#include <stdio.h>

#include "common/base/thread.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LogSink *current_sink;
static void *sink_data;
static LogJournal *current_journal;

void log_redirect(LogSink *sink, void *data)
{
    LOCKED(&mutex);
    current_sink = sink;
    sink_data = data;
}

void log_set_journal(LogJournal *journal)
{
    current_journal = journal;
}

void log_write(const LogLine *line)
{
    if (!current_journal || !current_journal(line))
        (void)fprintf(stderr, "%s\n", current_journal && line->without_rows ? line->without_rows : line->text);
}

static void emit(const LogLine *line)
{
    LOCKED(&mutex);
    if (current_sink)
        current_sink(sink_data, line);
    else if (line->level != LEVEL_STATEMENT)
        log_write(line);
}

char *log_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character))
            g_string_append_printf(printable, "\\x%02x", character);
        else
            g_string_append_unichar(printable, character);
    }
    return g_string_free(printable, false);
}

G_GNUC_PRINTF(2, 0) static void emit_formatted(LogLevel level, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = log_printable(message);
    g_autofree char *text = g_strconcat(level == LEVEL_WARNING ? "warning: " : "", printable, NULL);
    emit(&(LogLine){level, text});
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_formatted(LEVEL_INFO, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_formatted(LEVEL_WARNING, format, arguments);
    va_end(arguments);
}

static void append_paragraph(GString *text, const char *label, const char *paragraph)
{
    if (!paragraph)
        return;
    g_auto(GStrv) lines = g_strsplit(paragraph, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *printable = log_printable(lines[i]);
        g_string_append_printf(text, "\n%s%s", i == 0 ? label : "    ", printable);
    }
}

static char *format_error(const GError *error, const char *detail)
{
    g_autofree char *message = log_printable(error->message);
    GString *text = g_string_new("error: ");
    g_string_append(text, message);
    append_paragraph(text, "detail: ", detail);
    append_paragraph(text, "hint: ", error_hint(error));
    return g_string_free(text, false);
}

char *log_format_error(const GError *error)
{
    return format_error(error, error_detail(error));
}

char *log_format_error_briefly(const GError *error)
{
    return format_error(error, NULL);
}

void log_error(const GError *error)
{
    g_autofree char *text = log_format_error(error);
    bool about_rows = error_has_sqlstate(error, "22") || error_has_sqlstate(error, "23");
    g_autofree char *brief = about_rows ? log_format_error_briefly(error) : NULL;
    emit(&(LogLine){LEVEL_ERROR, text, brief});
}

void log_statement(const char *statement, int64_t began_us, const GError *failure)
{
    g_autofree char *flat = g_strstrip(g_strdelimit(g_strdup(statement), "\n\t", ' '));
    g_autofree char *text = g_strdup_printf("%s in %.3f s: %s%s%s", failure ? "failed" : "ok",
                                            (double)(g_get_monotonic_time() - began_us) / 1e6, flat,
                                            failure ? " -- " : "", failure ? failure->message : "");
    g_autofree char *printable = log_printable(text);
    emit(&(LogLine){LEVEL_STATEMENT, printable});
}
