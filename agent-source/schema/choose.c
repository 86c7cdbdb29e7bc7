#include "agent-source/schema/choose.h"

#include "agent-source/schema/token.h"
#include "agent-source/sql.h"
#include "common/pg/calls.h"

/* PostgreSQL does not record that a function's body calls one of an extension's. */
static bool note_called_extensions(Archive *archive, Session *session, GError **error)
{
    g_autoptr(PGresult) rows = session_query(session, SQL_EXTENSION_FUNCTIONS, NO_PARAMS, error);
    g_autoptr(GHashTable) extensions = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_ROWS(row, rows) {
        Entry *extension = archive_find(archive, CLASS_EXTENSION, row_oid(row, "extension"));
        if (extension)
            g_hash_table_insert(extensions, (char *)row_text(row, "name"), extension);
    }
    for (size_t i = 0; g_hash_table_size(extensions) > 0 && i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        g_autoptr(GPtrArray) names = entry->catalog == CLASS_FUNCTION ? calls_in(entry->sql->str) : NULL;
        for (size_t j = 0; names && j < names->len; j++) {
            Entry *extension = g_hash_table_lookup(extensions, names->pdata[j]);
            if (extension && !g_ptr_array_find(entry->needs, extension, NULL))
                g_ptr_array_add(entry->needs, extension);
        }
    }
    return rows != NULL;
}

bool choose_identify(Archive *archive, Session *session, GError **error)
{
    g_autoptr(GString) catalogs = g_string_new("{}");
    g_autoptr(GString) objects = g_string_new("{}");
    for (size_t i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        sql_array_add(catalogs, NUMBER(entry->catalog));
        sql_array_add(objects, NUMBER(entry->object));
        if (entry->catalog)
            continue;
        entry->whole = archive_find(archive, CLASS_RELATION, entry->object);
        if (!entry->whole && entry->needs->len > 0)
            entry->whole = entry->needs->pdata[0];
    }
    g_autoptr(PGresult) rows = session_query(session, SQL_OBJECTS, PARAMS(catalogs->str, objects->str), error);
    FOR_ROWS(row, rows) {
        Entry *entry = archive->entries->pdata[row_number(row, "place") - 1];
        entry->type = row_copy(row, "type");
        entry->identity = row_copy(row, "identity");
        entry->privileged = row_flag(row, "privileged");
        entry->whole = archive_find(archive, row_oid(row, "whole_class"), row_oid(row, "whole_object"));
    }
    return rows && note_called_extensions(archive, session, error);
}

/* The entries that are left out, or that need one which is. */
static GHashTable *find_impossible(const Archive *archive, const Selection *selection)
{
    GHashTable *impossible = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        bool out = g_hash_table_contains(selection->left_out, object_key(entry->catalog, entry->object));
        for (size_t j = 0; !out && j < entry->needs->len; j++)
            out = g_hash_table_contains(impossible, entry->needs->pdata[j]);
        if (out)
            g_hash_table_add(impossible, entry);
    }
    return impossible;
}

static void keep_relations(Archive *archive, const Selection *selection)
{
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        Entry *entry = relation->extension ? archive_find(archive, CLASS_EXTENSION, relation->extension)
                                           : archive_find(archive, CLASS_RELATION, relation->oid);
        if (entry && selection_brings(selection, relation))
            entry->kept = true;
    }
}

/* Of a table that the export withholds, and that others are built on, only what shapes them comes along. */
static bool comes_with_its_whole(const Entry *entry, const Selection *selection)
{
    static const char *const PRIVATE_TYPES[] = {"trigger", "policy", "rule", "statistics object", NULL};
    if (!entry->whole || !entry->whole->kept || entry->catalog == CLASS_PUBLISHED_TABLE)
        return false;
    const Relation *whole =
        entry->whole->catalog == CLASS_RELATION ? selection_find(selection, entry->whole->object) : NULL;
    return !whole || !whole->withheld || !relation_is_lockable(whole)
        || (entry->type ? !g_strv_contains(PRIVATE_TYPES, entry->type) : g_str_has_prefix(entry->sql->str, "ALTER"));
}

/* Maps each bare name to the functions that have it. */
static GHashTable *index_functions(const Archive *archive, GHashTable *impossible)
{
    GHashTable *functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        if (entry->catalog != CLASS_FUNCTION || !entry->identity || g_hash_table_contains(impossible, entry))
            continue;
        g_autofree char *name = token_name(token_after(token_after(token_at(entry->identity))));
        if (!g_hash_table_contains(functions, name))
            g_hash_table_insert(functions, g_strdup(name), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(functions, name), entry);
    }
    return functions;
}

static bool keep_callees(const Entry *caller, GHashTable *functions)
{
    bool changed = false;
    g_autoptr(GPtrArray) names = calls_in(caller->sql->str);
    for (size_t name = 0; name < names->len; name++) {
        const GPtrArray *callees = g_hash_table_lookup(functions, names->pdata[name]);
        for (size_t i = 0; callees && i < callees->len; i++) {
            changed |= !((Entry *)callees->pdata[i])->kept;
            ((Entry *)callees->pdata[i])->kept = true;
        }
    }
    return changed;
}

/* Adds the parts of what is kept, and what all of that needs, until nothing is new. */
static void keep_parts_and_needs(Archive *archive, const Selection *selection, GHashTable *impossible)
{
    g_autoptr(GHashTable) functions = index_functions(archive, impossible);
    for (bool changed = true; changed;) {
        changed = false;
        for (guint i = archive->entries->len; i-- > 0;) {
            Entry *entry = archive->entries->pdata[i];
            if (!entry->kept && comes_with_its_whole(entry, selection) && !g_hash_table_contains(impossible, entry))
                changed = entry->kept = true;
            if (entry->kept && entry->catalog == CLASS_FUNCTION)
                changed |= keep_callees(entry, functions);
            for (size_t j = 0; entry->kept && j < entry->needs->len; j++) {
                Entry *need = entry->needs->pdata[j];
                changed |= !need->kept;
                need->kept = true;
            }
        }
    }
}

static bool is_missed(const Entry *entry, const Selection *selection)
{
    const Relation *relation = entry->catalog == CLASS_RELATION ? selection_find(selection, entry->object) : NULL;
    if (entry->kept || !entry->catalog || !entry->title)
        return false;
    if (relation)
        return relation->chosen && relation->kind != 'S';
    return entry->whole ? comes_with_its_whole(entry, selection) : !selection->narrowed;
}

void choose_entries(Archive *archive, const Selection *selection, WireSchemaResponse *response)
{
    g_autoptr(GHashTable) impossible = find_impossible(archive, selection);
    if (selection->narrowed) {
        keep_relations(archive, selection);
        keep_parts_and_needs(archive, selection, impossible);
    }
    for (size_t i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        entry->kept = (entry->kept || !selection->narrowed) && !g_hash_table_contains(impossible, entry);
        if (!is_missed(entry, selection))
            continue;
        /* The name of what needs a withheld table may give that table away. */
        if (!selection->restricted)
            WIRE_ADD(response, left_out, g_strdup(entry->title));
        else if (entry->whole)
            WIRE_ADD(response, left_out, g_strdup_printf("a %s of %s", entry->type, entry->whole->title));
    }
}
