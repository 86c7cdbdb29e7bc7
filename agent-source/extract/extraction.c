#include "agent-source/extract/extraction.h"

#include <errno.h>

#include "agent-source/lease_call.h"
#include "common/base/log.h"
#include "common/display/log_files.h"
#include "common/setfile/writer.h"

enum {
    FOLDER_MODE = 0700
};

/* A subset's is not the whole database's, so that neither replaces the other. */
static char *default_name(const Export *export, const SubsetRules *rules)
{
    g_autofree char *stem = rules ? g_path_get_basename(rules->path) : NULL;
    char *dot = stem ? strrchr(stem, '.') : NULL;
    if (dot && dot != stem)
        *dot = '\0';
    g_autofree char *name = g_strjoin("-", export->name, stem, NULL), *safe = log_files_stem(name);
    return g_strconcat(safe, SETFILE_SUFFIX, NULL);
}

static char *find_path(const Extraction *extraction, const SubsetRules *rules, GError **error)
{
    const char *out = extraction->options->out;
    if (out && !g_str_has_suffix(out, "/") && !g_file_test(out, G_FILE_TEST_IS_DIR))
        return g_strdup(out);
    const char *folder = out || !rules ? out : rules->out_dir;
    if (folder && !extraction->options->dry_run && g_mkdir_with_parents(folder, FOLDER_MODE) != 0) {
        error_set(error, ERROR_REFUSED, "could not make the folder \"%s\": %s", folder, g_strerror(errno));
        return NULL;
    }
    g_autofree char *name = default_name(extraction->export, rules);
    return g_build_filename(folder ? folder : "", name, NULL);
}

void extraction_clear(Extraction *extraction)
{
    if (extraction->lease)
        lease_end(extraction->lease, "the extraction is over");
    g_clear_pointer(&extraction->lease, lease_unref);
    g_clear_pointer(&extraction->dump, dump_file_free);
    g_clear_pointer(&extraction->identity, wire_free);
    g_clear_pointer(&extraction->chosen, subset_rules_unref);
}

/* A mistyped exclusion would let its table into the file. */
static Lease *take_lease(Extraction *extraction, GError **error)
{
    const SourceOptions *options = extraction->options;
    WireOpenRequest request = LONGHAUL__V1__OPEN_REQUEST__INIT;
    request.tables = options->tables;
    request.n_tables = g_strv_length(options->tables);
    request.excludes = options->excludes;
    request.n_excludes = g_strv_length(options->excludes);
    Session *session = export_connect(extraction->export, NULL, &extraction->identity, error);
    g_autoptr(Lease) lease = session ? lease_take(options, extraction->export, session, &request, error) : NULL;
    if (!lease)
        return NULL;
    const WireCatalog *catalog = lease_catalog(lease)->description;
    for (size_t i = 0; i < catalog->n_warnings; i++)
        log_warning("%s. %s", catalog->warnings[i]->message, catalog->warnings[i]->hint);
    for (size_t i = 0; i < catalog->n_idle_excludes; i++) {
        if (strchr(catalog->idle_excludes[i], '*')) {
            log_warning("--exclude %s matches nothing", catalog->idle_excludes[i]);
            continue;
        }
        error_set(error, ERROR_REFUSED, "no table matches --exclude %s", catalog->idle_excludes[i]);
        error_set_hint(error, "Write SCHEMA.TABLE for a table outside the search path.");
        return NULL;
    }
    return g_steal_pointer(&lease);
}

static bool hold_lease(Extraction *extraction, GError **error)
{
    if (extraction->lease && lease_probe(extraction->lease, NULL))
        return true;
    if (extraction->lease)
        log_info("extracting afresh, from a new snapshot");
    extraction_clear(extraction);
    extraction->lease = take_lease(extraction, error);
    return extraction->lease != NULL;
}

static bool choose(Extraction *extraction, SubsetRules *rules, GError **error)
{
    g_autofree char *withdrawn = extraction->chosen ? subset_rules_withdrawn(extraction->chosen, rules) : NULL;
    if (withdrawn)
        log_info("extracting afresh, since %s", withdrawn);
    else if (extraction->chosen)
        log_info("continuing from the rows already chosen");
    monitor_stage(extraction->monitor, "choosing", extraction->lease, NULL);
    if (!lease_choose(extraction->lease, rules, NULL, error))
        return false;
    g_clear_pointer(&extraction->chosen, subset_rules_unref);
    extraction->chosen = subset_rules_ref(rules);
    return true;
}

/* It comes last, since the file need not wait for it, and is whole without it. */
static bool count_tables(Extraction *extraction, const Writing *writing, GError **error)
{
    if (!extraction->chosen || extraction->options->estimate)
        return true;
    monitor_stage(extraction->monitor, "counting", extraction->lease, writing);
    g_autoptr(GError) failure = NULL;
    if (lease_count_tables(extraction->lease, NULL, &failure))
        return true;
    if (extraction->options->dry_run)
        return error_pass(error, &failure);
    log_warning("some totals are estimates: %s", failure->message);
    return true;
}

static bool deliver(Extraction *extraction, Writing *writing, const char *path, GError **error)
{
    monitor_stage(extraction->monitor, path ? "writing" : "counting", extraction->lease, writing);
    if (!path)
        return extraction->chosen || writing_rehearse(writing, error);
    if (!writing_run(writing, extraction->identity, &extraction->dump, path, error))
        return false;
    log_info("wrote %s", path);
    return true;
}

/* NULL if there is nothing to count. A signal also ends the lease and pg_dump, which may be noticed first. */
static const char *name_failure(const Extraction *extraction, bool chosen, GError **error)
{
    g_autoptr(GError) stopped = NULL;
    if (!stop_check(NULL, &stopped)) {
        g_clear_error(error);
        error_pass(error, &stopped);
    }
    if (!extraction->lease || (!chosen && (error_is(*error, ERROR_REFUSED) || error_is(*error, ERROR_LEASE_LOST))))
        return NULL;
    return error_is(*error, ERROR_STOPPED) ? "stopped" : "failed";
}

bool extraction_run(Extraction *extraction, SubsetRules *rules, GError **error)
{
    g_autofree char *out = find_path(extraction, rules, error);
    const char *path = extraction->options->dry_run ? NULL : out;
    if (!out || (path && !set_writer_check_path(path, error)))
        return false;
    g_autofree char *name = g_path_get_basename(out);
    monitor_begin(extraction->monitor, name, path);

    bool chosen = hold_lease(extraction, error) && (!rules || choose(extraction, rules, error));
    g_autoptr(Writing) writing = chosen ? writing_new(extraction->lease, (size_t)extraction->options->jobs) : NULL;
    bool done = writing && deliver(extraction, writing, path, error) && count_tables(extraction, writing, error);
    monitor_end(extraction->monitor, done ? "done" : name_failure(extraction, chosen, error));
    return done;
}
