#include "agent-target/managed/managed.h"

#include "agent-target/direct/direct.h"
#include "agent-target/managed/history.h"
#include "agent-target/managed/load_file.h"
#include "agent-target/managed/plans.h"
#include "agent-target/sql.h"

static Loads *read_given(const TargetOptions *options, Session *session, GError **error)
{
    if (options->plan && options->load_config) {
        error_set(error, ERROR_REFUSED, "--plan and --load-config cannot be combined");
        error_set_hint(error, "A plan has its own copy of its load objects. \"plan add\" brings that up to date.");
        return NULL;
    }
    if (options->load_config)
        return load_file_read(options->load_config, error);
    if (!options->plan)
        return loads_parse("{\"name\": \"direct copy\", \"objects\": [{\"table\": \"" LOADS_EVERYTHING "\"}]}", error);
    g_autoptr(Loads) loads = plans_read(session, options->plan, error);
    if (!loads || loads->objects->len > 0)
        return g_steal_pointer(&loads);
    error_set(error, ERROR_REFUSED, "plan \"%s\" has no load objects", options->plan);
    error_set_hint(error, "Give it some with \"longhaul-target plan add\".");
    return NULL;
}

/* What names no schema of its own goes into the one that --direct names. */
static Loads *aim_at(const Loads *loads, const char *schema, GError **error)
{
    for (size_t i = 0; i < loads->objects->len; i++) {
        const LoadObject *object = loads->objects->pdata[i];
        if (object->into && pattern_schema(object->into))
            continue;
        g_autofree char *quoted = sql_name(schema);
        json_object_set_new(object->json, "into",
                            json_sprintf("%s.%s", quoted, object->into ? json_text(object->json, "into") : "*"));
    }
    g_autofree char *text = loads_print(loads);
    return loads_parse(text, error);
}

Loads *managed_read(const TargetOptions *options, Session *session, GError **error)
{
    g_autoptr(Loads) loads = read_given(options, session, error);
    if (!loads || !options->direct)
        return g_steal_pointer(&loads);
    g_auto(DirectSchemas) schemas = {0};
    return direct_parse(options->direct, &schemas, error) ? aim_at(loads, schemas.to, error) : NULL;
}

void managed_redefine(Run *run, Loads *loads)
{
    for (size_t i = 0; i < loads->objects->len; i++) {
        LoadObject *object = loads->objects->pdata[i];
        json_t *tables = load_list(loads_find(run->loads, object), "tables");
        if (tables && !load_list(object, "tables"))
            json_object_set(object->json, "tables", tables);
    }
    loads->has_run |= run->loads->has_run;
    run->redefined = !loads_agree(run->loads, loads);
    loads_free(run->loads);
    run->loads = loads;
}

bool managed_record(Session *session, const Run *run, const char *outcome, GError **error)
{
    if (!run->loads)
        return true;
    history_note_tables(run);
    g_autofree char *json = loads_print(run->loads);
    return session_execute(session, SQL_LOADS_RECORD, PARAMS(NUMBER(run->id), json, outcome), error);
}
