#include "common/base/error.h"

#include <string.h>

typedef struct {
    char *detail, *hint, *sqlstate, *context;
} LonghaulErrorPrivate;

static void longhaul_error_private_init(LonghaulErrorPrivate *extra)
{
    *extra = (LonghaulErrorPrivate){0};
}

static void longhaul_error_private_copy(const LonghaulErrorPrivate *from, LonghaulErrorPrivate *to)
{
    *to = (LonghaulErrorPrivate){g_strdup(from->detail), g_strdup(from->hint), g_strdup(from->sqlstate),
                                 g_strdup(from->context)};
}

static void longhaul_error_private_clear(LonghaulErrorPrivate *extra)
{
    g_free(extra->detail);
    g_free(extra->hint);
    g_free(extra->sqlstate);
    g_free(extra->context);
}

GQuark longhaul_error_quark(void);
G_DEFINE_EXTENDED_ERROR(LonghaulError, longhaul_error)

static const LonghaulErrorPrivate *extra_of(const GError *error)
{
    static const LonghaulErrorPrivate NONE;
    return error && error->domain == longhaul_error_quark() ? longhaul_error_get_private(error) : &NONE;
}

bool error_set(GError **error, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(longhaul_error_quark(), (int)kind, format, arguments));
    va_end(arguments);
    return false;
}

G_GNUC_PRINTF(2, 0) static void replace_text(char **text, const char *format, va_list arguments)
{
    char *old = *text; /* The arguments may point into it. */
    *text = g_strdup_vprintf(format, arguments);
    g_free(old);
}

bool error_set_detail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (error && *error)
        replace_text(&longhaul_error_get_private(*error)->detail, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_hint(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (error && *error)
        replace_text(&longhaul_error_get_private(*error)->hint, format, arguments);
    va_end(arguments);
    return false;
}

bool error_wrap(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_prefix_error(error, "%s: ", what);
    return false;
}

bool error_pass(GError **error, GError **cause)
{
    g_propagate_error(error, g_steal_pointer(cause));
    return false;
}

void error_keep_cause(GError **cause, GError *failure)
{
    if (failure && error_is(*cause, ERROR_STOPPED))
        g_clear_error(cause);
    if (!*cause)
        *cause = failure;
    else
        g_clear_error(&failure);
}

bool error_adopt(GError **error, ErrorKind kind, GError *cause)
{
    GError *adopted = g_error_new_literal(longhaul_error_quark(), (int)kind, cause->message);
    longhaul_error_private_copy(extra_of(cause), longhaul_error_get_private(adopted));
    g_error_free(cause);
    return error_pass(error, &adopted);
}

void error_set_sql(GError **error, const char *sqlstate, const char *context)
{
    if (!error || !*error)
        return;
    LonghaulErrorPrivate *extra = longhaul_error_get_private(*error);
    g_free(extra->sqlstate);
    g_free(extra->context);
    extra->sqlstate = g_strdup(sqlstate);
    extra->context = g_strdup(context);
}

bool error_is(const GError *error, ErrorKind kind)
{
    return g_error_matches(error, longhaul_error_quark(), (int)kind);
}

bool error_has_sqlstate(const GError *error, const char *prefix)
{
    const char *sqlstate = error_sqlstate(error);
    return sqlstate && g_str_has_prefix(sqlstate, prefix);
}

const char *error_detail(const GError *error)
{
    return extra_of(error)->detail;
}

const char *error_hint(const GError *error)
{
    return extra_of(error)->hint;
}

const char *error_sqlstate(const GError *error)
{
    return extra_of(error)->sqlstate;
}

const char *error_context(const GError *error)
{
    return extra_of(error)->context;
}

ExitStatus error_exit_status(const GError *error)
{
    return error_is(error, ERROR_REFUSED) ? EXIT_REFUSED : EXIT_INTERRUPTED;
}
