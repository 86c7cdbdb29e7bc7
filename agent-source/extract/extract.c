/* The command extract: one extraction, or with --watch another whenever the rule file is saved. */
#include <signal.h>

#include "agent-source/extract/extraction.h"
#include "agent-source/extract/saves.h"
#include "common/base/log.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exports, exports_free)

static Export *find_export(Exports *exports, const SourceOptions *options, GError **error)
{
    if (!options->db && options->exports->len == 0) {
        error_set(error, ERROR_REFUSED, "extract needs --db URI");
        error_set_hint(error, "Give it as a flag, or put \"db\" or \"exports\" in the file of --config.");
        return NULL;
    }
    if (!exports_load(exports, options, error))
        return NULL;
    g_autoptr(GPtrArray) list = exports_list(exports);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < list->len; i++) {
        Export *export = list->pdata[i];
        if (options->export_name ? g_str_equal(export->name, options->export_name) : list->len == 1)
            return export_ref(export);
        g_string_append_printf(names, "%s\"%s\"", i ? ", " : "", export->name);
    }
    if (options->export_name)
        error_set(error, ERROR_REFUSED, "there is no export \"%s\"", options->export_name);
    else
        error_set(error, ERROR_REFUSED, "there are several exports");
    error_set_hint(error, "Give --export one of these: %s.", names->str);
    return NULL;
}

static ExitStatus report(const GError *failure)
{
    if (failure)
        log_error(failure);
    return failure ? error_exit_status(failure) : EXIT_EQUAL;
}

/* A file of no rules would choose every row and mask none, but is more likely a save that went wrong. */
static SubsetRules *reload(const char *path, GError **error)
{
    g_autoptr(SubsetRules) rules = subset_rules_load(path, error);
    if (rules && rules->rules->len + rules->masks->len == 0) {
        error_set(error, ERROR_REFUSED, "%s has neither rules nor masks", path);
        error_set_hint(error, "To extract the whole database, leave --subset out.");
        return NULL;
    }
    return g_steal_pointer(&rules);
}

static bool is_news(const SubsetRules *extracted, const SubsetRules *rules)
{
    return !extracted || !subset_rules_equal(extracted, rules) || g_strcmp0(extracted->out_dir, rules->out_dir) != 0;
}

/* What spoils a snapshot that was kept, such as a replaced function, may show only when it is used again. */
static bool extract_again(Extraction *extraction, SubsetRules *rules, GError **error)
{
    bool kept = extraction->lease && lease_probe(extraction->lease, NULL);
    if (extraction_run(extraction, rules, error))
        return true;
    kept = kept && extraction->lease;
    if (kept && error_is(*error, ERROR_REFUSED))
        log_info("the rules apply to the snapshot of %s; for a table or column made since, start extract again",
                 lease_snapshot(extraction->lease)->time);
    if (!kept || !error_is(*error, ERROR_LEASE_LOST))
        return false;
    lease_lose(extraction->lease, (*error)->message);
    g_clear_error(error);
    return extraction_run(extraction, rules, error);
}

/* Returns the status of the last save. */
static ExitStatus watch(Extraction *extraction, GError **error)
{
    if (!extraction->export->subset) {
        error_set(error, ERROR_REFUSED, "--watch needs --subset FILE");
        return EXIT_REFUSED;
    }
    const char *path = extraction->export->subset->path;
    g_autoptr(Saves) saves = saves_watch(path, error);
    if (!saves)
        return EXIT_REFUSED;

    g_autoptr(SubsetRules) extracted = NULL;
    ExitStatus status = EXIT_INTERRUPTED;
    while (saves_await(saves)) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(SubsetRules) rules = reload(path, &failure);
        if (saves_are_pending(saves))
            continue;
        if (rules && !is_news(extracted, rules)) {
            log_info("the rules are the same as those of the last extraction");
        } else if (rules && extract_again(extraction, rules, &failure)) {
            g_clear_pointer(&extracted, subset_rules_unref);
            extracted = g_steal_pointer(&rules);
        }
        status = report(failure);
        if (!stop_raised(NULL))
            log_info("%swatching %s", failure && extracted ? "the last good extraction stands; " : "", path);
    }
    return status;
}

ExitStatus extract_command(const SourceOptions *options, GError **error)
{
    /* A limit on the size of files then shows as a failed write. */
    (void)signal(SIGXFSZ, SIG_IGN);
    g_autoptr(Exports) exports = exports_new(NULL);
    g_autoptr(Export) export = find_export(exports, options, error);
    g_autoptr(Monitor) monitor = export ? monitor_start(options, error) : NULL;
    if (!monitor)
        return error_exit_status(*error);

    g_auto(Extraction) extraction = {options, export, monitor};
    if (options->watch)
        return watch(&extraction, error);
    g_autoptr(GError) failure = NULL;
    return extraction_run(&extraction, export->subset, &failure) ? EXIT_EQUAL : report(failure);
}
