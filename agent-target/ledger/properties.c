#include "agent-target/ledger/properties.h"

#include <string.h>

#include "common/config/scalar.h"
#include "common/rpc/messages.h"

static const char FETCH_COUNT[] = "APPSRV_FETCH_COUNT_BULK", MAX_CACHE[] = "BULK_MAX_CACHE",
                  MAX_ERRORS[] = "BULK_MAX_ERRORS";

typedef struct {
    const char *name;
    int64_t min, max;
    const char *fallback;
} Property;

static const Property PROPERTIES[] = {
    {FETCH_COUNT, 1, BATCH_MAX_ROWS, "1000"},
    {MAX_CACHE, 1, WIRE_MAX_ROWID_CACHE, "25"},
    {MAX_ERRORS, 0, INT64_MAX, NULL},
};

const char *properties_table_of(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : NULL;
}

static const Property *find_property(const char *name, GError **error)
{
    const char *table = properties_table_of(name);
    size_t length = strcspn(name, ".");
    for (size_t i = 0; i < G_N_ELEMENTS(PROPERTIES); i++) {
        const Property *property = &PROPERTIES[i];
        if (length == strlen(property->name) && g_ascii_strncasecmp(name, property->name, length) == 0
            && (!table || (property->name == MAX_ERRORS && strchr(table, '.'))))
            return property;
    }
    error_set(error, ERROR_REFUSED, "there is no property \"%s\"", name);
    error_set_hint(error, "The properties are %s, %s, %s and %s.SCHEMA.TABLE.", FETCH_COUNT, MAX_CACHE, MAX_ERRORS,
                   MAX_ERRORS);
    return NULL;
}

char *properties_check_name(const char *name, GError **error)
{
    g_autofree char *stripped = g_strstrip(g_strdup(name));
    const Property *property = find_property(stripped, error);
    return property ? g_strconcat(property->name, stripped + strlen(property->name), NULL) : NULL;
}

static bool set(Properties *properties, const char *name, const char *value, GError **error)
{
    g_autofree char *usual = properties_check_name(name, error);
    if (!usual)
        return false;
    const Property *property = find_property(usual, NULL);
    int64_t number;
    if (!scalar_parse_number(value, property->min, property->max, &number, error))
        return error_wrap(error, "property %s", usual);
    g_hash_table_insert(properties->values, g_steal_pointer(&usual), g_strdup(NUMBER(number)));
    return true;
}

static bool read_stored(Properties *properties, Session *session, GError **error)
{
    g_autoptr(PGresult) stored = session_query(
        session, "SELECT * FROM longhaul.ReplProperties WHERE PropertyValue IS NOT NULL ORDER BY 1", NO_PARAMS, error);
    FOR_ROWS(row, stored) {
        g_autofree char *name = sql_literal(row_text(row, "PropertyName"));
        if (set(properties, row_text(row, "PropertyName"), row_text(row, "PropertyValue"), error))
            continue;
        error_wrap(error, "in ReplProperties");
        return error_set_hint(
            error, "Correct that row, or remove it:\nDELETE FROM longhaul.ReplProperties WHERE PropertyName = %s;",
            name);
    }
    return stored != NULL;
}

static bool read_setting(Properties *properties, const char *setting, GError **error)
{
    /* A table's name may hold an equals sign, and a number does not. */
    const char *equals = strrchr(setting, '=');
    if (!equals) {
        error_set(error, ERROR_REFUSED, "property \"%s\" has no value", setting);
        return error_set_hint(error, "Write it as NAME=VALUE.");
    }
    g_autofree char *name = g_strndup(setting, (size_t)(equals - setting));
    return set(properties, name, equals + 1, error);
}

Properties *properties_read(Session *session, char *const *settings, GError **error)
{
    g_autoptr(Properties) properties = g_new0(Properties, 1);
    properties->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(PROPERTIES); i++)
        g_hash_table_insert(properties->values, g_strdup(PROPERTIES[i].name), g_strdup(PROPERTIES[i].fallback));
    if (session && !read_stored(properties, session, error))
        return NULL;
    for (; *settings; settings++) {
        if (!read_setting(properties, *settings, error))
            return NULL;
    }
    properties->fetch_count = g_ascii_strtoll(g_hash_table_lookup(properties->values, FETCH_COUNT), NULL, 10);
    properties->max_cache = g_ascii_strtoll(g_hash_table_lookup(properties->values, MAX_CACHE), NULL, 10);
    return g_steal_pointer(&properties);
}

void properties_free(Properties *properties)
{
    g_hash_table_unref(properties->values);
    g_free(properties);
}

uint64_t properties_error_cap(const Properties *properties, const char *table)
{
    g_autofree char *name = g_strconcat(MAX_ERRORS, ".", table, NULL);
    const char *cap = g_hash_table_lookup(properties->values, name);
    cap = cap ? cap : g_hash_table_lookup(properties->values, MAX_ERRORS);
    return cap ? g_ascii_strtoull(cap, NULL, 10) : PROPERTIES_NO_CAP;
}
