/* The command plan: creates, changes, shows and drops execution plans. It needs only the target database. */
#include <stdio.h>

#include "agent-target/ledger/store.h"
#include "agent-target/managed/plan_edit.h"
#include "agent-target/managed/plan_view.h"
#include "agent-target/managed/plans.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"

enum {
    MAX_NAME_BYTES = 200
};

typedef struct {
    const TargetOptions *options;
    const char *name;
    Session *session;
    GString *text;
} Request;

static bool create(const Request *request, GError **error)
{
    g_autoptr(PGresult) created =
        session_run(request->session, "BEGIN", error) && store_prepare(request->session, error) ? session_query(
            request->session,
            "INSERT INTO longhaul.ExecutionPlan (PlanName) VALUES ($1) ON CONFLICT DO NOTHING RETURNING true",
            PARAMS(request->name), error)
                                                                                                : NULL;
    if (created && PQntuples(created) == 0) {
        error_set(error, ERROR_REFUSED, "there is already a plan \"%s\"", request->name);
        return error_set_hint(error, "\"plan add\" adds to it, and \"plan drop\" removes it.");
    }
    g_string_append(request->text, "Created. \"longhaul-target plan add\" gives it load objects.");
    return created && store_commit_durably(request->session, error);
}

static bool edit(const Request *request, Loads *change(const TargetOptions *, const Loads *, GString *, GError **),
                 GError **error)
{
    Session *session = request->session;
    g_autoptr(PGresult) found = plans_list(session, request->name, error);
    bool locked = found && session_run(session, "BEGIN", error)
        && session_execute(session, "SELECT FROM longhaul.ExecutionPlan WHERE PlanName = $1 FOR UPDATE",
                           PARAMS(request->name), error);
    g_autoptr(Loads) plan = locked ? plans_read(session, request->name, error) : NULL;
    g_autoptr(Loads) changed = plan ? change(request->options, plan, request->text, error) : NULL;
    if (!changed)
        return false;
    g_string_append_printf(request->text, " It now has %u.", changed->objects->len);
    return plans_write(session, request->name, changed, error) && store_commit_durably(session, error);
}

static bool add(const Request *request, GError **error)
{
    return edit(request, plan_edit_add, error);
}

static bool remove_objects(const Request *request, GError **error)
{
    return edit(request, plan_edit_remove, error);
}

static bool show(const Request *request, GError **error)
{
    return plan_view_show(request->session, request->options, request->name, error);
}

static bool list(const Request *request, GError **error)
{
    return plan_view_list(request->session, request->options, error);
}

#define UNFINISHED_RUN "LoadName = 'plan ' || $1 AND State IN ('LOADING', 'FINISHING')"

/* Its run stays on record, since that says whose rows the tables hold. An unfinished one is given up. */
static bool drop(const Request *request, GError **error)
{
    Session *session = request->session;
    Parameters name = PARAMS(request->name);
    g_autoptr(PGresult) found = plans_list(session, request->name, error);
    g_autoptr(PGresult) runs =
        found ? session_query(session, "SELECT FROM longhaul.Run WHERE " UNFINISHED_RUN, name, error) : NULL;
    bool unfinished = PQntuples(runs) > 0;
    size_t still_suspended = 0;
    g_string_append(request->text,
                    unfinished ? "Dropped, with its unfinished run." : "Dropped. Its tables are as they were.");
    return runs
        && (!unfinished || (store_lock(session, 0, 0, error) && suspension_end(session, &still_suspended, error)))
        && session_run(session, "BEGIN", error)
        && session_execute(session, "UPDATE longhaul.Run SET State = 'SUPERSEDED' WHERE " UNFINISHED_RUN, name, error)
        && session_execute(session, "DELETE FROM longhaul.ExecutionPlan WHERE PlanName = $1", name, error)
        && store_commit_durably(session, error);
}

typedef struct {
    const char *name;
    bool (*run)(const Request *request, GError **error);
    bool takes_name, takes_choice, takes_json;
} Action;

static const Action ACTIONS[] = {
    {"create", create, true},          {"add", add, true, true},           {"remove", remove_objects, true, true},
    {"show", show, true, false, true}, {"list", list, false, false, true}, {"drop", drop, true},
};

static const Action *find_action(const char *name, GError **error)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(ACTIONS); i++) {
        if (g_str_equal(ACTIONS[i].name, name))
            return &ACTIONS[i];
    }
    if (name)
        error_set(error, ERROR_REFUSED, "plan has no action \"%s\"", name);
    else
        error_set(error, ERROR_REFUSED, "plan needs an action");
    error_set_hint(error, "Write plan create, add, remove, show or drop with the plan's name, or plan list.");
    return NULL;
}

/* A filter that is passed over would, with drop, take the whole plan where a part was meant. */
static bool check_usage(const Action *action, const TargetOptions *options, const char *name, GError **error)
{
    if (action->takes_name != (name != NULL))
        return error_set(error, ERROR_REFUSED, name ? "plan %s takes no name" : "plan %s needs the plan's name",
                         action->name);
    if (name && (!*name || strlen(name) > MAX_NAME_BYTES || !g_utf8_validate(name, -1, NULL)))
        return error_set(error, ERROR_REFUSED, "a plan's name is UTF-8 of 1 to %d bytes", MAX_NAME_BYTES);
    if (!action->takes_choice && plan_edit_has_choice(options)) {
        error_set(error, ERROR_REFUSED, "plan %s takes no --load-config and no filters", action->name);
        return error_set_hint(error, "They are for \"plan add\" and \"plan remove\".");
    }
    if ((options->json && !action->takes_json) || (options->graph && (action->run != show || options->json)))
        return error_set(error, ERROR_REFUSED,
                         "--json is for plan show and plan list, and --graph for plan show alone");
    return true;
}

ExitStatus plan_command(const TargetOptions *options, GError **error)
{
    const Action *action = find_action(options->arguments[0], error);
    const char *name = action ? options->arguments[1] : NULL;
    if (!action || !check_usage(action, options, name, error))
        return error_exit_status(*error);
    bool exists;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Session) session = session_open(options->db, SESSION_WRITING, NULL, error);
    if (!session || !store_exists(session, &exists, error)
        || !action->run(&(Request){options, name, session, text}, error))
        return error_exit_status(*error);
    g_autofree char *printable = text->len ? log_printable(name) : NULL;
    if (printable)
        printf("Plan %s: %s\n", printable, text->str);
    return EXIT_EQUAL;
}
