#include "agent-target/choice.h"

#include "agent-target/managed/managed.h"
#include "common/base/log.h"

static void add_all(GPtrArray *list, char *const *strings)
{
    for (; *strings; strings++)
        g_ptr_array_add(list, g_strdup(*strings));
}

Run *choice_new_run(const TargetOptions *options)
{
    Run *run = run_new();
    run->address = link_address(options);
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
    g_autofree char *address = link_address(options);
    return g_str_equal(row_text(listed, "Address"), address)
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

static bool has_patterns(const TargetOptions *options)
{
    return options->tables[0] || options->excludes[0] || options->plan || options->load_config;
}

static bool is_wanted(const Job *job, Row listed)
{
    const TargetOptions *options = job->options;
    bool ended = ledger_run_state(listed) == RUN_ENDED;
    if (g_hash_table_contains(job->finished_runs, GINT_TO_POINTER(row_number(listed, "RunID"))))
        return false;
    if (job->retrying && (options->plan || options->load_config)
        && !g_str_equal(row_text(listed, "LoadName"), job->load_name))
        return false;
    if (job->retrying)
        return row_flag(listed, ended ? "incomplete" : "lacks_rows");
    if ((job->syncing || job->verifying) && !has_patterns(options))
        return !row_flag(listed, "repeated");
    return ended
        && (row_flag(listed, "same_patterns") || (job->rehearsal && !options->dry_run && !has_patterns(options)));
}

/* Sets `*found` to the index of the run from this source that the command is about, if there is one. */
static bool find_recorded(Job *job, const PGresult *runs, int *found, GError **error)
{
    g_autoptr(WireIdentity) identity = NULL;
    if (PQntuples(runs) > 0 && !identify(job, &identity, error))
        return false;
    FOR_ROWS(row, runs) {
        bool same_address = is_same_address(job->options, row);
        bool same_source =
            identity ? g_str_equal(identity->database_id, row_text(row, "DatabaseID")) : same_address || job->retrying;
        if (identity && same_address && !same_source && !job->verifying && !job->options->adopt)
            return refuse_other_source(row, identity, error);
        if (same_source && is_wanted(job, row) && *found < 0)
            *found = row.index;
    }
    return true;
}

static int find_unfinished(Job *job, const PGresult *runs)
{
    FOR_ROWS(row, runs) {
        if (ledger_run_state(row) == RUN_ENDED || ledger_run_state(row) == RUN_SUPERSEDED
            || g_hash_table_contains(job->finished_runs, GINT_TO_POINTER(row_number(row, "RunID"))))
            continue;
        const char *name = row_text(row, "LoadName");
        job->run_is_foreign = *job->load_name && !g_str_equal(name, job->load_name);
        if (job->run_is_foreign)
            log_info("the unfinished run%s%s comes first", *name ? " of " : "", name);
        else if (*name && !*job->load_name)
            log_info("the unfinished run of %s goes on", name);
        else if (!row_flag(row, "same_patterns") && (has_patterns(job->options) || !(job->retrying || job->syncing)))
            log_warning("the unfinished run goes on with the --table and --exclude that it began with");
        return row.index;
    }
    return -1;
}

/* A new run over the tables that a recorded one chose. */
static Run *repeat_run(const TargetOptions *options, Run *recorded)
{
    Run *run = choice_new_run(options);
    g_ptr_array_set_size(run->patterns, 0);
    g_ptr_array_set_size(run->excludes, 0);
    add_all(run->patterns, (char **)recorded->patterns->pdata);
    add_all(run->excludes, (char **)recorded->excludes->pdata);
    run->no_owner |= recorded->no_owner;
    run->loads = g_steal_pointer(&recorded->loads);
    return run;
}

bool choice_find_run(Job *job, GError **error)
{
    const TargetOptions *options = job->options;
    g_autoptr(Loads) loads = managed_is_asked(options) ? managed_read(options, job->session, error) : NULL;
    if (managed_is_asked(options) && !loads)
        return false;
    job->load_name = g_strdup(loads ? loads->name : "");
    job->run_is_foreign = false;
    g_autoptr(PGresult) runs = job->has_ledger
        ? ledger_list_runs(job->session, options->tables, options->excludes, job->load_name, error)
        : NULL;
    if (job->has_ledger && !runs)
        return false;
    bool is_first = g_hash_table_size(job->finished_runs) == 0;
    int found = job->verifying ? -1 : find_unfinished(job, runs);
    /* Asking the source who it is costs a round trip, which the last of these rounds need not pay. */
    bool any_wanted = is_first;
    FOR_ROWS(row, runs)
        any_wanted |= is_wanted(job, row);
    /* Nor need verify, if every run chose what it would choose anyway. */
    bool matters = !job->verifying;
    FOR_ROWS(row, runs)
        matters |= !row_flag(row, "same_patterns") || row_flag(row, "NoOwner") || row_text(row, "Loads");
    if (found < 0 && any_wanted && matters && !find_recorded(job, runs, &found, error))
        return false;
    job->chosen_run = found < 0 ? 0 : (int)row_number((Row){runs, found}, "RunID");
    if (found < 0) {
        bool unserved = ((job->syncing && has_patterns(options)) || loads) && !job->patterns_served;
        job->run = (is_first || unserved) && !job->retrying ? choice_new_run(options) : NULL;
        if (job->run)
            job->run->loads = g_steal_pointer(&loads);
        return true;
    }
    g_autoptr(Run) run = ledger_read_run(job->session, (Row){runs, found}, error);
    if (!run)
        return false;
    if (job->retrying && run->state == RUN_SUPERSEDED) {
        error_set(error, ERROR_REFUSED,
                  "rows are missing from the run of %s, and a later run has taken over some of its tables",
                  run->snapshot_time);
        return error_set_hint(error, "Run sync, which loads them too.");
    }
    if (loads && run->loads && g_str_equal(loads->name, run->loads->name))
        managed_redefine(run, g_steal_pointer(&loads));
    g_free(run->address);
    run->address = link_address(options);
    job->run = job->verifying || run->state == RUN_SUPERSEDED || run->id == job->recreated_run
        ? repeat_run(options, run)
        : g_steal_pointer(&run);
    return true;
}

void choice_finish_run(Job *job)
{
    job->recreated_run = 0;
    job->patterns_served |= g_strv_equal((const char **)job->run->patterns->pdata, (const char **)job->options->tables)
        && g_strv_equal((const char **)job->run->excludes->pdata, (const char **)job->options->excludes)
        && !job->run_is_foreign;
    g_hash_table_add(job->finished_runs, GINT_TO_POINTER(job->chosen_run));
    g_hash_table_add(job->finished_runs, GINT_TO_POINTER(job->run->id));
}
