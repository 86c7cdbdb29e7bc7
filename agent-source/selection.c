#include "agent-source/selection.h"

#include <string.h>

#include "agent-source/sql.h"
#include "common/base/log.h"
#include "common/pg/pattern.h"

static void relation_free(void *data)
{
    Relation *relation = data;
    g_free(relation->schema);
    g_free(relation->name);
    g_free(relation->quoted);
    g_free(relation->condition);
    g_array_unref(relation->parents);
    g_free(relation);
}

static Relation *relation_new(Row row)
{
    Relation *relation = g_new(Relation, 1);
    *relation = (Relation){
        .oid = row_oid(row, "oid"),
        .kind = *row_text(row, "kind"),
        .schema = row_copy(row, "schema"),
        .name = row_copy(row, "name"),
        .quoted = sql_qualified(row_text(row, "schema"), row_text(row, "name")),
        .parents = g_array_new(false, false, sizeof(Oid)),
        .extension = row_oid(row, "extension"),
        .condition = row_copy(row, "condition"),
        .readable = row_flag(row, "readable"),
        .rows_hidden = row_flag(row, "rows_hidden"),
        .absent = row_flag(row, "absent"),
    };
    for (char *at = (char *)row_text(row, "parents"); at && *at;) {
        Oid parent = (Oid)g_ascii_strtoull(at, &at, 10);
        g_array_append_val(relation->parents, parent);
    }
    return relation;
}

Relation *selection_find(const Selection *selection, Oid oid)
{
    return g_hash_table_lookup(selection->by_oid, GUINT_TO_POINTER(oid));
}

static bool read_visible(Selection *selection, Session *session, GError **error)
{
    g_autoptr(PGresult) rows = session_query(session, SQL_VISIBLE, NO_PARAMS, error);
    FOR_ROWS(row, rows) {
        Relation *relation = selection_find(selection, row_oid(row, "oid"));
        if (relation)
            relation->visible = true;
    }
    return rows && session_run(session, "SET search_path = ''", error);
}

/* Marks what the pattern matches. With `anywhere`, a bare name matches in every schema. */
static bool apply_pattern(Selection *selection, bool anywhere, const char *text, bool excluding, bool *matched,
                          GError **error)
{
    g_autoptr(Pattern) pattern = pattern_new(text, error);
    *matched = false;
    for (size_t i = 0; pattern && i < selection->relations->len; i++) {
        Relation *relation = selection->relations->pdata[i];
        if (!relation->withheld
            && pattern_matches(pattern, relation->schema, relation->name, anywhere || relation->visible)) {
            *(excluding ? &relation->excluded : &relation->included) = true;
            *matched = true;
        }
    }
    return pattern != NULL;
}

/* What a pattern says of a table holds for its partitions and children, whose rows a query on it returns. */
static void pass_down(Selection *selection)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < selection->relations->len; i++) {
            Relation *child = selection->relations->pdata[i];
            for (guint j = 0; j < child->parents->len; j++) {
                const Relation *parent = selection_find(selection, g_array_index(child->parents, Oid, j));
                if (!parent)
                    continue;
                changed |= parent->included > child->included || parent->excluded > child->excluded;
                child->included |= parent->included;
                child->excluded |= parent->excluded;
            }
        }
    }
}

static bool read_left_out(Selection *selection, Session *session, GError **error)
{
    g_autoptr(GString) chosen = g_string_new("{}");
    g_autoptr(GString) unchosen = g_string_new("{}");
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (relation->chosen)
            sql_array_add(chosen, NUMBER(relation->oid));
        else if (relation->excluded || relation->withheld || strchr("rpf", relation->kind))
            sql_array_add(unchosen, NUMBER(relation->oid));
    }
    g_autoptr(PGresult) rows = session_query(session, SQL_LEFT_OUT, PARAMS(chosen->str, unchosen->str), error);
    if (!rows)
        return false;
    FOR_ROWS(row, rows) {
        Relation *relation = selection_find(selection, row_oid(row, "object"));
        if (!row_flag(row, "needed"))
            g_hash_table_add(selection->left_out, object_key(row_oid(row, "class"), row_oid(row, "object")));
        else if (relation)
            relation->needed = true;
    }
    return true;
}

/* A mistyped name among the exclusions would let the table out. The target is not told which it is. */
static bool apply_export_patterns(Selection *selection, const Export *export, bool excluding, GError **error)
{
    for (char **text = excluding ? export->options->excludes : export->options->tables; *text; text++) {
        g_autoptr(GError) failure = NULL;
        bool matched;
        if (apply_pattern(selection, excluding, *text, excluding, &matched, &failure)
            && (matched || strchr(*text, '*')))
            continue;
        log_warning("export \"%s\": %s%s", export->name, failure ? failure->message : "no table matches ",
                    failure ? "" : *text);
        error_set(error, ERROR_REFUSED, "a pattern in the configuration of export \"%s\" is wrong", export->name);
        return error_set_hint(error, "The source agent's log names it.");
    }
    return true;
}

static bool withhold(Selection *selection, const Export *export, GError **error)
{
    if (!apply_export_patterns(selection, export, false, error)
        || !apply_export_patterns(selection, export, true, error))
        return false;
    pass_down(selection);
    for (size_t i = 0; i < selection->relations->len; i++) {
        Relation *relation = selection->relations->pdata[i];
        relation->withheld = relation->excluded || (export->options->tables[0] && !relation->included);
        relation->included = relation->excluded = false;
    }
    return true;
}

static bool apply_request(Selection *selection, const WireOpenRequest *request, GError **error)
{
    if (request->n_tables > WIRE_MAX_PATTERNS || request->n_excludes > WIRE_MAX_PATTERNS)
        return error_set(error, ERROR_REFUSED, "too many patterns: the limit is %d of each kind", WIRE_MAX_PATTERNS);
    bool matched;
    for (size_t i = 0; i < request->n_tables; i++) {
        if (!apply_pattern(selection, false, request->tables[i], false, &matched, error))
            return false;
        if (!matched && !request->allow_idle_tables) {
            error_set(error, ERROR_REFUSED, "no table matches --table %s", request->tables[i]);
            return error_set_hint(error,
                                  "Write SCHEMA.TABLE for a table outside the search path, and put double quotes "
                                  "around a name with capitals: --table 'sales.\"Orders\"'.");
        }
    }
    for (size_t i = 0; i < request->n_excludes; i++) {
        if (!apply_pattern(selection, false, request->excludes[i], true, &matched, error))
            return false;
        if (!matched)
            g_ptr_array_add(selection->idle_excludes, g_strdup(request->excludes[i]));
    }
    pass_down(selection);
    for (size_t i = 0; i < selection->relations->len; i++) {
        Relation *relation = selection->relations->pdata[i];
        relation->chosen = (relation->included || request->n_tables == 0) && !relation->excluded && !relation->withheld;
    }
    return true;
}

static bool apply_patterns(Selection *selection, Session *session, const Export *export, const WireOpenRequest *request,
                           GError **error)
{
    return withhold(selection, export, error) && apply_request(selection, request, error)
        && read_left_out(selection, session, error);
}

Selection *selection_read(Session *session, const Export *export, const WireOpenRequest *request, GError **error)
{
    g_autoptr(PGresult) rows = session_query(session, SQL_RELATIONS, NO_PARAMS, error);
    if (!rows)
        return NULL;
    g_autoptr(Selection) selection = g_new0(Selection, 1);
    selection->relations = g_ptr_array_new_with_free_func(relation_free);
    selection->by_oid = g_hash_table_new(NULL, NULL);
    selection->left_out = g_hash_table_new(NULL, NULL);
    selection->idle_excludes = g_ptr_array_new_with_free_func(g_free);
    selection->restricted = export->restricted;
    selection->has_subset = export->subset != NULL;
    selection->narrowed = request->n_tables > 0 || export->restricted;
    FOR_ROWS(row, rows) {
        Relation *relation = relation_new(row);
        relation->chosen = true;
        g_ptr_array_add(selection->relations, relation);
        g_hash_table_insert(selection->by_oid, GUINT_TO_POINTER(relation->oid), relation);
    }
    if (!read_visible(selection, session, error)
        || ((selection->narrowed || request->n_excludes > 0)
            && !apply_patterns(selection, session, export, request, error)))
        return NULL;
    for (size_t i = 0; i < selection->relations->len; i++) {
        Relation *relation = selection->relations->pdata[i];
        relation->held =
            relation_is_lockable(relation) && (relation->chosen || (selection->has_subset && relation->readable));
    }
    return g_steal_pointer(&selection);
}

void selection_free(Selection *selection)
{
    g_ptr_array_unref(selection->relations);
    g_ptr_array_unref(selection->idle_excludes);
    g_hash_table_unref(selection->by_oid);
    g_hash_table_unref(selection->left_out);
    g_free(selection);
}

GPtrArray *selection_lineage(const Selection *selection, const Relation *relation)
{
    GPtrArray *lineage = g_ptr_array_new();
    g_ptr_array_add(lineage, (void *)relation);
    for (size_t i = 0; i < lineage->len; i++) {
        const GArray *parents = ((const Relation *)lineage->pdata[i])->parents;
        for (guint j = 0; j < parents->len; j++) {
            Relation *parent = selection_find(selection, g_array_index(parents, Oid, j));
            if (parent && !g_ptr_array_find(lineage, parent, NULL))
                g_ptr_array_add(lineage, parent);
        }
    }
    return lineage;
}

bool selection_brings(const Selection *selection, const Relation *relation)
{
    return relation->needed
        || (relation->chosen && !g_hash_table_contains(selection->left_out, object_key(CLASS_RELATION, relation->oid)));
}

static bool check_relation(const Relation *relation, const char *role, GError **error)
{
    if (!relation->readable && strchr("rpS", relation->kind)) {
        g_autofree char *schema = sql_name(relation->schema);
        error_set(error, ERROR_REFUSED, "role %s may not read %s", role, relation->quoted);
        return error_set_hint(error,
                              "Run this in the source database, or leave it out with --exclude:\n"
                              "GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %s;\n"
                              "For everything at once: GRANT pg_read_all_data TO %s;",
                              schema, role, relation->quoted, role, role);
    }
    if (relation->chosen && relation->rows_hidden) {
        error_set(error, ERROR_REFUSED, "row-level security hides rows of %s from role %s", relation->quoted, role);
        return error_set_hint(
            error, "Run this in the source database, or leave the table out with --exclude:\nALTER ROLE %s BYPASSRLS;",
            role);
    }
    if (relation->chosen && relation->absent) {
        error_set(error, ERROR_REFUSED, "%s is unlogged, so this standby does not have its rows", relation->quoted);
        return error_set_hint(error, "Serve the primary, or leave the table out with --exclude.");
    }
    return true;
}

void selection_check_access(const Selection *selection, Session *session, GPtrArray *problems)
{
    g_autofree char *role = sql_name(PQuser(session_connection(session)));
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        GError *problem = NULL;
        if (selection_brings(selection, relation) && !check_relation(relation, role, &problem))
            g_ptr_array_add(problems, problem);
    }
}

char *selection_oids(const Selection *selection, const char *kinds)
{
    GString *oids = g_string_new("{}");
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (relation->chosen && strchr(kinds, relation->kind))
            sql_array_add(oids, NUMBER(relation->oid));
    }
    return g_string_free(oids, false);
}

void relation_append_rows(GString *sql, const Relation *relation)
{
    if (*relation->condition)
        g_string_append_printf(sql, "(SELECT tableoid, ctid, * FROM ONLY %s %s\n)", relation->quoted,
                               relation->condition);
    else
        g_string_append_printf(sql, "%s%s", relation->kind == 'p' ? "" : "ONLY ", relation->quoted);
}

char *relation_name_guard(const Relation *relation)
{
    g_autofree char *name = sql_literal(relation->quoted);
    return g_strdup_printf("1 / (%s::regclass::oid = '%u'::oid)::int = 1", name, relation->oid);
}

bool relation_explain_failure(const Relation *relation, GError **error)
{
    if (error_has_sqlstate(*error, "22012") || error_has_sqlstate(*error, "42P01")
        || error_has_sqlstate(*error, "3F000")) {
        g_clear_error(error);
        error_set(error, ERROR_LEASE_LOST, "%s was renamed or dropped", relation->quoted);
    }
    return false;
}
