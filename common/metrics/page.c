#include "common/metrics/page.h"

#include <string.h>

struct Metrics {
    GString *text;
    char *family;
};

/* The format wants UTF-8. A stray byte is spelt out, not replaced, so that two names never become one series. */
static void append_label_value(GString *text, const char *value)
{
    for (const char *valid_end = value; *value; value++) {
        if (value >= valid_end)
            g_utf8_validate(value, -1, &valid_end);
        if (value == valid_end)
            g_string_append_printf(text, "\\\\x%02x", (unsigned char)*value);
        else if (*value == '\n')
            g_string_append(text, "\\n");
        else if (strchr("\\\"", *value))
            g_string_append_printf(text, "\\%c", *value);
        else
            g_string_append_c(text, *value);
    }
}

void metrics_family(Metrics *metrics, const char *name, MetricType type, const char *help)
{
    g_free(metrics->family);
    metrics->family = g_strdup(name);
    g_string_append_printf(metrics->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                           type == METRIC_COUNTER ? "counter" : "gauge");
}

void metrics_sample(Metrics *metrics, double value, ...)
{
    g_string_append(metrics->text, metrics->family);
    va_list labels;
    va_start(labels, value);
    bool any = false;
    for (const char *name; (name = va_arg(labels, const char *)); any = true) {
        g_string_append_printf(metrics->text, "%c%s=\"", any ? ',' : '{', name);
        append_label_value(metrics->text, va_arg(labels, const char *));
        g_string_append_c(metrics->text, '"');
    }
    va_end(labels);

    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(metrics->text, "%s %s\n", any ? "}" : "",
                           g_ascii_formatd(number, sizeof number, "%.15g", value));
}

char *metrics_page(MetricsWriter *write, void *data)
{
    Metrics metrics = {g_string_new(NULL)};
    write(data, &metrics);
    g_free(metrics.family);
    return g_string_free(metrics.text, false);
}
