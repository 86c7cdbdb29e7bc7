#include "agent-source/exports.h"

#include "agent-source/sql.h"
#include "common/base/log.h"
#include "common/base/thread.h"

enum {
    OLDEST_SERVER_VERSION = 120000
};

struct Exports {
    pthread_mutex_t mutex;
    GPtrArray *current;
    GHashTable *counters; /* By name. */
    SubsetCheck *check_subset;
};

Export *export_ref(Export *export)
{
    return g_atomic_rc_box_acquire(export);
}

static void export_clear(void *export)
{
    g_ptr_array_unref(((Export *)export)->file);
    g_clear_pointer(&((Export *)export)->subset, subset_rules_unref);
}

void export_unref(Export *export)
{
    g_atomic_rc_box_release_full(export, export_clear);
}

Session *export_connect(const Export *export, const Stop *stop, WireIdentity **identity, GError **error)
{
    g_autoptr(Session) session = session_open(export->options->db, SESSION_READING, stop, error);
    if (session && PQserverVersion(session_connection(session)) < OLDEST_SERVER_VERSION) {
        error_set(error, ERROR_REFUSED, "the source database must run PostgreSQL 12 or later");
        return NULL;
    }
    g_autoptr(PGresult) rows = session ? session_query(session, SQL_IDENTITY, NO_PARAMS, error) : NULL;
    if (!rows)
        return NULL;
    *identity = wire_identity_new();
    (*identity)->export_name = g_strdup(export->name);
    (*identity)->database_id = g_strconcat(row_text(first_row(rows), "database_id"), "/", export->name, NULL);
    return g_steal_pointer(&session);
}

Exports *exports_new(SubsetCheck *check_subset)
{
    Exports *exports = g_new(Exports, 1);
    *exports = (Exports){PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new(),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), check_subset};
    return exports;
}

void exports_free(Exports *exports)
{
    g_ptr_array_unref(exports->current);
    g_hash_table_unref(exports->counters);
    g_free(exports);
}

static Export *find(const GPtrArray *list, const char *name)
{
    for (size_t i = 0; i < list->len; i++) {
        if (g_str_equal(((Export *)list->pdata[i])->name, name))
            return list->pdata[i];
    }
    return NULL;
}

/* Connects once, so that a wrong database shows at the start. One that is down must not keep the others from serving.
 */
static bool try_database(ExportOptions *options, bool alone, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Session) session = session_open(options->db, SESSION_READING, NULL, &failure);
    if (session && !options->name)
        options->name = g_strdup(PQdb(session_connection(session)));
    if (session)
        return true;
    if (alone || !options->name || !error_is(failure, ERROR_DATABASE_GONE))
        return error_pass(error, &failure);
    log_warning("export \"%s\": %s", options->name, failure->message);
    return true;
}

static Export *export_new(Exports *exports, GPtrArray *file, const ExportOptions *options)
{
    if (!g_hash_table_contains(exports->counters, options->name))
        g_hash_table_insert(exports->counters, g_strdup(options->name), g_new0(ExportCounters, 1));
    Export export = {options->name, options, export_options_restrict(options),
                     g_hash_table_lookup(exports->counters, options->name), g_ptr_array_ref(file)};
    return g_atomic_rc_box_dup(sizeof export, &export);
}

/* A subset that no longer fits its database serves nothing, and must not keep the other exports from serving. */
static bool load_subset(const Exports *exports, Export *export, bool alone, GError **error)
{
    if (!export->options->subset)
        return true;
    export->subset = subset_rules_load(export->options->subset, error);
    g_autoptr(GError) failure = NULL;
    if (!export->subset || !exports->check_subset || exports->check_subset(export, &failure))
        return export->subset != NULL;
    if (alone && error_is(failure, ERROR_REFUSED))
        return error_pass(error, &failure);
    error_wrap(&failure, "export \"%s\"", export->name);
    log_error(failure);
    return true;
}

bool exports_load(Exports *exports, const SourceOptions *options, GError **error)
{
    g_autoptr(GPtrArray) file = exports_file_read(options, error);
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func((GDestroyNotify)export_unref);
    for (size_t i = 0; file && i < file->len; i++) {
        ExportOptions *entry = file->pdata[i];
        if (!try_database(entry, file->len == 1, error))
            return false;
        if (find(list, entry->name)) {
            error_set(error, ERROR_REFUSED, "two exports are named \"%s\"", entry->name);
            return error_set_hint(error, "Give each a name of its own.");
        }
        g_ptr_array_add(list, export_new(exports, file, entry));
        if (!load_subset(exports, list->pdata[i], file->len == 1, error))
            return false;
    }
    if (!file)
        return false;
    LOCKED(&exports->mutex);
    g_ptr_array_unref(exports->current);
    exports->current = g_steal_pointer(&list);
    return true;
}

GPtrArray *exports_list(Exports *exports)
{
    LOCKED(&exports->mutex);
    return g_ptr_array_ref(exports->current);
}

static bool admits(const Export *export, const char *client)
{
    char **clients = export->options->clients;
    return !clients[0] || g_strv_contains((const char *const *)clients, client);
}

/* An export that the client may not open is answered like one that does not exist. */
Export *exports_open(Exports *exports, const char *name, const char *client, GError **error)
{
    g_autoptr(GPtrArray) list = exports_list(exports);
    g_autoptr(GString) offered = g_string_new(NULL);
    Export *found = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < list->len; i++) {
        Export *export = list->pdata[i];
        if (!admits(export, client))
            continue;
        g_string_append_printf(offered, "%s\"%s\"", offered->len ? ", " : "", export->name);
        if (!*name || g_str_equal(name, export->name)) {
            found = export;
            matches++;
        }
    }
    if (matches == 1)
        return export_ref(found);
    if (matches > 1)
        error_set(error, ERROR_REFUSED, "there are several exports");
    else if (*name)
        error_set(error, ERROR_REFUSED, "there is no export \"%s\" for the certificate \"%s\"", name, client);
    else
        error_set(error, ERROR_REFUSED, "there is no export for the certificate \"%s\"", client);
    if (offered->len)
        error_set_hint(error, "Give --export one of these: %s.", offered->str);
    else
        error_set_hint(error, "Add that name to an export's clients in the source's configuration, and reload it.");
    return NULL;
}

bool exports_admit(Exports *exports, const Export *export, const char *client, GError **error)
{
    g_autoptr(GPtrArray) list = exports_list(exports);
    const Export *present = find(list, export->name);
    return admits(present ? present : export, client)
        || error_set(error, ERROR_REFUSED, "the certificate \"%s\" may not use this lease's export", client);
}

static bool has_all(char *const *patterns, char *const *wanted)
{
    while (*wanted && g_strv_contains((const char *const *)patterns, *wanted))
        wanted++;
    return !*wanted;
}

bool exports_have_narrowed(Exports *exports, const Export *export)
{
    g_autoptr(GPtrArray) list = exports_list(exports);
    const Export *present = find(list, export->name);
    if (!present)
        return true;
    if (present->subset && !(export->subset && subset_rules_equal(export->subset, present->subset)))
        return true;
    const ExportOptions *before = export->options, *now = present->options;
    return !has_all(before->excludes, now->excludes)
        || (now->tables[0] && !(before->tables[0] && has_all(now->tables, before->tables)));
}
