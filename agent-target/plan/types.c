#include "agent-target/plan/types.h"

#include <string.h>

#include "common/pg/columns.h"

enum {
    MODIFIER_OFFSET = 4, /* What PostgreSQL adds to a length, or to a numeric's precision and scale. */
    FULL_TIME_PRECISION = 6,
};

#define INTEGERS "smallint", "integer", "bigint"
#define VARCHAR "character varying"
#define TIMESTAMP "timestamp without time zone"
#define ONE_OF(type, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, type)

/* A type's name without "[]", and its modifier or -1. */
typedef struct {
    const char *name;
    int modifier;
    bool is_enum;
} Element;

static int numeric_scale(int modifier)
{
    return (((modifier - MODIFIER_OFFSET) & 0x7ff) ^ 0x400) - 0x400; /* Eleven bits with a sign. */
}

static bool is_time(const char *name)
{
    return ONE_OF(name, TIMESTAMP, "timestamp with time zone", "time without time zone", "time with time zone");
}

/* Numerics, times and intervals are rounded to fit. A value that is too long or too large is an error. */
static bool modifier_keeps_values(Element from, Element to)
{
    if (to.modifier < 0 || to.modifier == from.modifier)
        return true;
    if (g_str_equal(to.name, "numeric"))
        return from.modifier >= 0 && numeric_scale(to.modifier) >= numeric_scale(from.modifier);
    if (is_time(to.name))
        return to.modifier >= (from.modifier < 0 ? FULL_TIME_PRECISION : from.modifier);
    return !g_str_equal(to.name, "interval");
}

static bool converts(Element from, Element to)
{
    bool to_any_numeric = g_str_equal(to.name, "numeric") && to.modifier < 0;
    if (ONE_OF(to.name, "text", VARCHAR))
        return true;
    if (ONE_OF(from.name, INTEGERS))
        return ONE_OF(to.name, INTEGERS) || to_any_numeric
            || (g_str_equal(to.name, "numeric") && numeric_scale(to.modifier) >= 0)
            || (g_str_equal(to.name, "double precision") && !g_str_equal(from.name, "bigint"));
    if (g_str_equal(from.name, "numeric"))
        return ONE_OF(to.name, INTEGERS);
    if (ONE_OF(from.name, "real", "double precision"))
        return to_any_numeric || g_str_equal(to.name, "double precision");
    if (ONE_OF(from.name, "text", VARCHAR, "bpchar") || from.is_enum)
        return to.is_enum || to_any_numeric || ONE_OF(to.name, INTEGERS, "boolean", "uuid", "json", "xml", "inet");
    return (g_str_equal(from.name, "date") && g_str_equal(to.name, TIMESTAMP))
        || (g_str_equal(from.name, "jsonb") && g_str_equal(to.name, "json"));
}

static bool is_array(const WireColumn *column)
{
    return g_str_has_suffix(column->type, "[]");
}

static char *element_name(const WireColumn *column)
{
    return g_strndup(column->type, strlen(column->type) - (is_array(column) ? 2 : 0));
}

static bool is_narrower_varchar(const WireColumn *from, const WireColumn *to)
{
    return g_str_has_prefix(to->type, VARCHAR) && to->type_modifier >= MODIFIER_OFFSET
        && !(g_str_equal(from->type, to->type) && from->type_modifier >= 0 && from->type_modifier <= to->type_modifier);
}

TypeMatch types_match(const WireColumn *from, const WireColumn *to)
{
    if (!g_str_equal(from->type, to->type) && ONE_OF(to->type, "text", VARCHAR))
        return TYPES_CONVERTIBLE;
    /* Trailing spaces are cut off to fit a varchar, which the loader prevents for whole values only. */
    if (is_array(from) != is_array(to) || !g_str_equal(from->shape, to->shape)
        || (is_array(to) && is_narrower_varchar(from, to)))
        return TYPES_LOSSY;

    g_autofree char *from_name = element_name(from), *to_name = element_name(to);
    Element source = {from_name, from->type_modifier, from->is_enum},
            target = {to_name, to->type_modifier, to->is_enum};
    if (g_str_equal(from_name, to_name) && from->is_enum == to->is_enum)
        return modifier_keeps_values(source, target) ? TYPES_SAME : TYPES_LOSSY;
    return converts(source, target) ? TYPES_CONVERTIBLE : TYPES_LOSSY;
}

size_t types_length_limit(const WireColumn *from, const WireColumn *to)
{
    return is_narrower_varchar(from, to) ? (size_t)(to->type_modifier - MODIFIER_OFFSET) : 0;
}

char *types_describe(const WireColumn *column)
{
    g_autofree char *name = element_name(column);
    const char *brackets = is_array(column) ? "[]" : "";
    int modifier = column->type_modifier;
    if (*column->shape)
        return g_strdup_printf("%s of %s", column->type, column->shape);
    if (modifier >= MODIFIER_OFFSET && g_str_equal(name, "numeric"))
        return g_strdup_printf("numeric(%d,%d)%s", (modifier - MODIFIER_OFFSET) >> 16, numeric_scale(modifier),
                               brackets);
    if (modifier >= MODIFIER_OFFSET && ONE_OF(name, VARCHAR, "bpchar"))
        return g_strdup_printf("%s(%d)%s", name, modifier - MODIFIER_OFFSET, brackets);
    if (modifier >= 0 && is_time(name))
        return g_strdup_printf("%s with %d decimals", column->type, modifier);
    return g_strdup(column->type);
}

char *types_declare(const WireColumn *column)
{
    g_autofree char *name = element_name(column);
    return ONE_OF(name, "numeric", VARCHAR, "bpchar") && !*column->shape ? types_describe(column)
                                                                         : g_strdup(column->type);
}

/* The cast is there even for equal types, since the target's may be widened later. */
char *types_read_back(const WireColumn *from, const WireColumn *to)
{
    g_autofree char *column = sql_name(from->name), *element = element_name(from);
    bool same = g_str_equal(from->type, to->type);
    if (from->type_oid >= TYPE_FIRST_LOCAL || (!same && ONE_OF(to->type, "text", VARCHAR)))
        return g_steal_pointer(&column);
    g_autofree char *type =
        ONE_OF(element, "numeric", "bpchar") && !*from->shape ? types_describe(from) : g_strdup(from->type);
    bool may_round = !(same && from->type_modifier == to->type_modifier) && !is_array(from)
        && (ONE_OF(to->type, "numeric", "double precision", TIMESTAMP) || (same && g_str_equal(to->type, "bpchar")))
        && !ONE_OF(from->type, "text", VARCHAR) && (same || !g_str_equal(from->type, "bpchar"))
        && !g_str_equal(from->type, TIMESTAMP);
    if (!may_round)
        return g_strdup_printf("%s::%s", column, type);
    /* A float came as text, which is not what a cast would have made of it. */
    g_autofree char *back =
        ONE_OF(from->type, "real", "double precision") ? g_strconcat("::text::", to->type, NULL) : g_strdup("");
    return g_strdup_printf("CASE 1 / (%s::%s%s = %s)::int WHEN 1 THEN %s::%s END", column, type, back, column, column,
                           type);
}
