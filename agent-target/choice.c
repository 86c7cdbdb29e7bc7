#include "agent-target/choice.h"

#include "common/base/log.h"

static void add_all(GPtrArray *list, char *const *strings)
{
    for (; *strings; strings++)
        g_ptr_array_add(list, g_strdup(*strings));
}

Run *choice_new_run(const TargetOptions *options)
{
    Run *run = run_new();
    run->address = g_strdup(options->from);
    run->database_id = g_strdup("");
    run->lease = g_strdup("");
    run->no_owner = options->no_owner;
    add_all(run->patterns, options->tables);
    add_all(run->excludes, options->excludes);
    return run;
}

/* A source that is gone for good must not turn a completed copy into a failure, so `*identity` may stay NULL. */
static bool identify(Job *job, WireIdentity **identity, GError **error)
{
    WireIdentifyRequest request = LONGHAUL__V1__IDENTIFY_REQUEST__INIT;
    if (job->options->export_name)
        request.export_name = (char *)job->options->export_name;
    g_autoptr(GError) failure = NULL;
    *identity = link_ask_once(job->link, LINK_CONTROL, &RPC_IDENTIFY, &request, NULL, &failure);
    return *identity || error_is(failure, ERROR_UNAVAILABLE) || error_pass(error, &failure);
}

static bool is_same_address(const TargetOptions *options, Row listed)
{
    return g_str_equal(row_text(listed, "Address"), options->from)
        && (!options->export_name || g_str_equal(row_text(listed, "Export"), options->export_name));
}

static bool refuse_other_source(Row listed, const WireIdentity *identity, GError **error)
{
    error_set(error, ERROR_REFUSED, "%s serves a different database from the one that was copied from there",
              row_text(listed, "Address"));
    error_set_detail(error, "That was \"%s\" with the identity %s. This is \"%s\" with %s.", row_text(listed, "Export"),
                     row_text(listed, "DatabaseID"), identity->export_name, identity->database_id);
    return error_set_hint(error,
                          "Check --from and --db. To copy this source here, run \"longhaul-target forget\" first.");
}

/* Sets `*found` to the index of the ended run that the command is about, if there is one. */
static bool find_ended(Job *job, const PGresult *runs, int after_id, int *found, GError **error)
{
    const TargetOptions *options = job->options;
    bool takes_any = job->rehearsal && !options->dry_run && !options->tables[0] && !options->excludes[0];
    g_autoptr(WireIdentity) identity = NULL;
    if (PQntuples(runs) > 0 && !identify(job, &identity, error))
        return false;
    FOR_ROWS(row, runs) {
        bool same_address = is_same_address(job->options, row);
        bool same_source = identity ? g_str_equal(identity->database_id, row_text(row, "DatabaseID")) : same_address;
        if (same_address && !same_source)
            return refuse_other_source(row, identity, error);
        bool wanted = job->retrying
            ? row_flag(row, "incomplete") && row_number(row, "RunID") > after_id && (same_source || !identity)
            : (row_flag(row, "same_patterns") || takes_any) && same_source;
        if (wanted && ledger_run_state(row) == RUN_ENDED && *found < 0)
            *found = row.index;
    }
    return true;
}

bool choice_find_run(Job *job, int after_id, GError **error)
{
    const TargetOptions *options = job->options;
    g_autoptr(PGresult) runs =
        job->has_ledger ? ledger_list_runs(job->session, options->tables, options->excludes, error) : NULL;
    if (job->has_ledger && !runs)
        return false;
    int found = -1;
    FOR_ROWS(row, runs) {
        if (ledger_run_state(row) == RUN_ENDED || ledger_run_state(row) == RUN_SUPERSEDED)
            continue;
        found = row.index;
        if (!job->retrying && !row_flag(row, "same_patterns"))
            log_warning("the unfinished run goes on with the --table and --exclude that it began with");
    }
    if (found < 0 && !find_ended(job, runs, after_id, &found, error))
        return false;
    if (found < 0) {
        job->run = job->retrying ? NULL : choice_new_run(options);
        return true;
    }
    job->run = ledger_read_run(job->session, (Row){runs, found}, error);
    if (!job->run)
        return false;
    g_free(job->run->address);
    job->run->address = g_strdup(options->from);
    return true;
}
