#include "agent-source/schema/schema.h"

#include <string.h>

#include "agent-source/catalog_objects.h"
#include "agent-source/schema/choose.h"
#include "agent-source/schema/requirements.h"
#include "agent-source/schema/token.h"
#include "agent-source/sql.h"
#include "common/base/log.h"

enum {
    RESPONSE_BYTES = 1 << 20
};

/*
 * Grants come after whatever needs the owner's full rights, and before refreshes, which run as their views' owners.
 * Comments on constraints join them, since older pg_dumps put some too early. Event triggers come last, so that no step
 * fires them.
 */
typedef enum {
    PHASE_BEFORE_ROWS,
    PHASE_AFTER_ROWS,
    PHASE_GRANTS,
    PHASE_REFRESHES,
    PHASE_EVENT_TRIGGERS,
    PHASE_COUNT,
} Phase;

static bool begins_with(const Entry *entry, const char *phrase)
{
    Token first = token_at(entry->sql->str);
    return token_skip(&first, phrase);
}

static Phase phase_of(const Entry *entry)
{
    Phase phase = entry->before_rows ? PHASE_BEFORE_ROWS : PHASE_AFTER_ROWS;
    if (entry->catalog == CLASS_EVENT_TRIGGER)
        phase = PHASE_EVENT_TRIGGERS;
    else if (begins_with(entry, "REFRESH"))
        phase = PHASE_REFRESHES;
    else if (entry->catalog == CLASS_DEFAULT_ACL || begins_with(entry, "GRANT") || begins_with(entry, "REVOKE")
             || begins_with(entry, "SET SESSION") || begins_with(entry, "COMMENT ON CONSTRAINT"))
        phase = PHASE_GRANTS;
    for (size_t i = 0; i < entry->needs->len; i++)
        phase = MAX(phase, (Phase)((const Entry *)entry->needs->pdata[i])->phase);
    return phase;
}

/* The token after ADD CONSTRAINT, or the end. */
static Token find_constraint_name(const Entry *entry)
{
    Token token = token_at(entry->catalog == CLASS_CONSTRAINT ? entry->sql->str : "");
    while (token.kind != TOKEN_END && !token_skip(&token, "ADD CONSTRAINT"))
        token = token_after(token);
    return token;
}

/* A function of the user's may read any table, whatever it is declared to be. */
static bool needs_only_its_table(const Entry *entry, const Catalog *catalog)
{
    for (size_t i = 0; i < entry->needs->len; i++) {
        const Entry *need = entry->needs->pdata[i];
        if (need->catalog == CLASS_FUNCTION || need->catalog == CLASS_OPERATOR)
            return false;
    }
    return entry->whole && entry->whole->before_rows && entry->whole->catalog == CLASS_RELATION
        && g_hash_table_contains(catalog->by_oid, GUINT_TO_POINTER(entry->whole->object));
}

static StepKind kind_of(const Entry *entry, const Catalog *catalog)
{
    if (entry->phase == PHASE_BEFORE_ROWS)
        return STEP_KIND(DEFINITION);
    if (entry->phase == PHASE_EVENT_TRIGGERS)
        return STEP_KIND(EVENT_TRIGGER);
    if (entry->phase == PHASE_REFRESHES)
        return STEP_KIND(REFRESH);
    Token constraint = token_after(find_constraint_name(entry));
    if (token_is(constraint, "FOREIGN"))
        return STEP_KIND(FOREIGN_KEY);
    if (begins_with(entry, "CREATE INDEX") || begins_with(entry, "CREATE UNIQUE INDEX")
        || token_is(constraint, "PRIMARY") || token_is(constraint, "UNIQUE") || token_is(constraint, "EXCLUDE"))
        return needs_only_its_table(entry, catalog) ? STEP_KIND(TABLE_INDEX) : STEP_KIND(INDEX);
    return STEP_KIND(OTHER);
}

/* A step must not depend on settings that another one left behind. */
static char *self_contained_sql(const Entry *entry, StepKind kind)
{
    bool stores =
        entry->catalog == CLASS_RELATION || (entry->catalog == CLASS_CONSTRAINT && kind != STEP_KIND(FOREIGN_KEY));
    if (!stores || (!entry->tablespace && !entry->access_method))
        return g_strdup(entry->sql->str);
    return g_strdup_printf("SET LOCAL default_tablespace = %s;\nSET LOCAL default_table_access_method = %s;\n%s\n"
                           "SET LOCAL default_tablespace = '';\nSET LOCAL default_table_access_method = heap;",
                           entry->tablespace ? entry->tablespace : "''",
                           entry->access_method ? entry->access_method : "heap", entry->sql->str);
}

static const Relation *relation_of(const Entry *entry, const Selection *selection)
{
    return entry && entry->catalog == CLASS_RELATION ? selection_find(selection, entry->object) : NULL;
}

static WireStep *make_step(const Entry *entry, const Lease *lease)
{
    WireStep *step = wire_step_new();
    step->kind = kind_of(entry, lease_catalog(lease));
    step->title = g_strdup(entry->title);
    step->sql = self_contained_sql(entry, step->kind);
    step->object_type = g_strdup(entry->type);
    step->object_identity = g_strdup(entry->identity);
    step->part_of = entry->whole ? entry->whole->number : 0;
    step->privileged = entry->privileged || strstr(entry->sql->str, "\nRESET SESSION AUTHORIZATION;");
    for (size_t i = 0; i < entry->needs->len; i++) {
        const Entry *need = entry->needs->pdata[i];
        if (need->number)
            WIRE_ADD(step, needs, need->number - 1);
    }
    if (step->kind == STEP_KIND(FOREIGN_KEY))
        step->constraint_name = token_name(find_constraint_name(entry));

    const Selection *selection = lease_snapshot(lease)->selection;
    const Relation *relation = relation_of(entry, selection);
    relation = relation ? relation : relation_of(entry->whole, selection);
    if (relation)
        step->table = wire_name(relation->schema, relation->name);
    return step;
}

static void add_steps(Archive *archive, const Lease *lease, Requirements *requirements, WireSchemaResponse *schema)
{
    for (size_t i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        entry->phase = (int)phase_of(entry);
    }
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        for (size_t i = 0; i < archive->entries->len; i++) {
            Entry *entry = archive->entries->pdata[i];
            if (entry->phase != phase || !entry->kept || entry->sql->len == 0)
                continue;
            WireStep *step = make_step(entry, lease);
            requirements_scan(requirements, step);
            WIRE_ADD(schema, steps, step);
            entry->number = (uint32_t)schema->n_steps;
        }
    }
}

static bool add_large_object_roles(Session *session, const Catalog *catalog, Requirements *requirements,
                                   WireSchemaResponse *schema, GError **error)
{
    g_autofree char *sql = catalog_objects_query(catalog, SQL_LARGE_OBJECTS_ROLES);
    g_autoptr(PGresult) roles = session_query(session, sql, NO_PARAMS, error);
    FOR_ROWS(row, roles) {
        uint32_t index =
            requirements_add(requirements, row_flag(row, "owner") ? REQUIREMENT_KIND(OWNER) : REQUIREMENT_KIND(ROLE),
                             row_text(row, "name"));
        schema->requirements[index]->for_large_objects = true;
    }
    return roles != NULL;
}

static bool send_in_parts(RpcExchange *exchange, const WireSchemaResponse *schema, GError **error)
{
    WireSchemaResponse part = *schema;
    size_t sent = 0;
    do {
        part.steps = sent ? schema->steps + sent : schema->steps;
        part.n_steps = 0;
        for (size_t bytes = 0; bytes < RESPONSE_BYTES && sent < schema->n_steps; part.n_steps++)
            bytes += strlen(schema->steps[sent++]->sql);
        if (!rpc_send(exchange, &part, error))
            return false;
        part.n_requirements = part.n_left_out = 0;
    } while (sent < schema->n_steps);
    return true;
}

/* pg_dump reads the whole catalog, so what it says of a restricted export stays at this site. */
static Dump *dump_discreetly(const LeaseCall *call, DumpFile **file, bool no_owner, GError **error)
{
    const Snapshot *snapshot = lease_snapshot(call->lease);
    if (snapshot->crowded && !snapshot_check_sound(snapshot, error))
        return NULL;
    if (!*file)
        *file = dump_file_write(call->session, snapshot, call->stop, error);
    Dump *dump = *file ? dump_read(*file, no_owner, call->stop, error) : NULL;
    if (!dump && snapshot->selection->restricted && error_detail(*error)) {
        log_error(*error);
        error_set_detail(error, "The source agent's log says why.");
    }
    return dump;
}

WireSchemaResponse *schema_read(const LeaseCall *call, DumpFile **file, bool no_owner, GError **error)
{
    const Snapshot *snapshot = lease_snapshot(call->lease);
    g_autoptr(Dump) dump = dump_discreetly(call, file, no_owner, error);
    if (!dump || !snapshot_join(snapshot, call->session, error))
        return NULL;
    g_autoptr(Archive) archive = archive_parse(dump);
    if (!choose_identify(archive, call->session, error))
        return NULL;

    g_autoptr(WireSchemaResponse) schema = wire_schema_response_new();
    g_autoptr(Requirements) requirements = requirements_new(schema);
    choose_entries(archive, snapshot->selection, schema);
    add_steps(archive, call->lease, requirements, schema);
    if (!no_owner && lease_catalog(call->lease)->has_large_objects
        && !add_large_object_roles(call->session, lease_catalog(call->lease), requirements, schema, error))
        return NULL;
    return g_steal_pointer(&schema);
}

bool schema_serve(const LeaseCall *call, const void *request, GError **error)
{
    g_autoptr(DumpFile) file = lease_take_dump(call->lease);
    g_autoptr(WireSchemaResponse) schema =
        schema_read(call, &file, ((const WireSchemaRequest *)request)->no_owner, error);
    return schema && send_in_parts(call->exchange, schema, error);
}
