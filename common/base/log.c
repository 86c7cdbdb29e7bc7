#include "common/base/log.h"

#include <stdio.h>

#include "common/base/thread.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LogSink *current_sink;
static void *sink_data;

void log_redirect(LogSink *sink, void *data)
{
    LOCKED(&mutex);
    current_sink = sink;
    sink_data = data;
}

static void emit(const char *text)
{
    LOCKED(&mutex);
    if (current_sink)
        current_sink(sink_data, text);
    else
        (void)fprintf(stderr, "%s\n", text);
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

G_GNUC_PRINTF(2, 0) static void emit_formatted(const char *label, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = log_printable(message);
    g_autofree char *line = g_strconcat(label, printable, NULL);
    emit(line);
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_formatted("", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_formatted("warning: ", format, arguments);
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

char *log_format_error(const GError *error)
{
    g_autofree char *message = log_printable(error->message);
    GString *text = g_string_new("error: ");
    g_string_append(text, message);
    append_paragraph(text, "detail: ", error_detail(error));
    append_paragraph(text, "hint: ", error_hint(error));
    return g_string_free(text, false);
}

void log_error(const GError *error)
{
    g_autofree char *text = log_format_error(error);
    emit(text);
}
