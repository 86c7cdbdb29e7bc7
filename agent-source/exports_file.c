#include "agent-source/exports_file.h"

#include "common/config/invocation.h"

#define FIELD(name) offsetof(ExportOptions, name)

static void export_options_free(void *data)
{
    ExportOptions *export = data;
    g_free(export->place);
    g_free(export->name);
    g_free(export->db);
    g_free(export->subset);
    g_strfreev(export->tables);
    g_strfreev(export->excludes);
    g_strfreev(export->clients);
    g_free(export);
}

static const Setting KEYS[] = {
    {"name", "NAME", SETTING_TEXT, FIELD(name),
     .help = "What a target gives to --export. By default, the name of the database."},
    {"db", "URI", SETTING_TEXT, FIELD(db), .help = "The database, as any libpq connection string.", .required = true},
    {"tables", "PATTERN", SETTING_LIST, FIELD(tables),
     .help = "Offer only the tables that match. Patterns are psql's, such as 'sales.*'."},
    {"exclude", "PATTERN", SETTING_LIST, FIELD(excludes), .help = "Withhold the tables that match."},
    {"subset", "FILE", SETTING_TEXT, FIELD(subset),
     .help = "Offer only the rows that this file's rules choose, with its masks."},
    {"clients", "NAME", SETTING_LIST, FIELD(clients),
     .help = "The names of the certificates that may open it. By default, all that the authority has signed."},
    {0},
};

const RecordType EXPORT_RECORD = {KEYS, sizeof(ExportOptions), export_options_free};

static bool check_names(const GPtrArray *exports, GError **error)
{
    for (size_t i = 0; i < exports->len; i++) {
        const ExportOptions *export = exports->pdata[i];
        for (size_t j = 0; export->name && j < i; j++) {
            const ExportOptions *earlier = exports->pdata[j];
            if (g_strcmp0(export->name, earlier->name) == 0) {
                error_set(error, ERROR_REFUSED, "%s: there is already an export named \"%s\", at %s", export->place,
                          export->name, earlier->place);
                return error_set_hint(error, "Give each export a name of its own.");
            }
        }
    }
    return true;
}

static bool check_clients(const GPtrArray *exports, GError **error)
{
    const ExportOptions *restricted = NULL;
    const ExportOptions *open = NULL;
    for (size_t i = 0; i < exports->len; i++) {
        const ExportOptions *export = exports->pdata[i];
        if (!restricted && export_options_restrict(export))
            restricted = export;
        if (!open && !export->clients[0])
            open = export;
    }
    if (exports->len < 2 || !restricted || !open)
        return true;
    error_set(error, ERROR_REFUSED, "%s: this export does not list its clients", open->place);
    error_set_detail(
        error,
        "The export at %s is limited to some tables or rows. Unless each export lists its clients, a certificate "
        "that is meant for one can open another.",
        restricted->place);
    return error_set_hint(error, "Add \"clients: [target]\", with the names of the certificates that may open it.");
}

static bool check_one_form(const SourceOptions *options, GError **error)
{
    if (options->db && options->exports->len > 0) {
        const ExportOptions *first = options->exports->pdata[0];
        error_set(error, ERROR_REFUSED, "%s: \"exports\" cannot be combined with --db or the key \"db\"", first->place);
        return error_set_hint(error, "Make that database an entry of \"exports\".");
    }
    if (options->subset && options->exports->len > 0) {
        const ExportOptions *first = options->exports->pdata[0];
        error_set(error, ERROR_REFUSED, "%s: \"exports\" cannot be combined with --subset or a \"subset\" outside it",
                  first->place);
        return error_set_hint(error, "Give the key \"subset\" to each export that it is for.");
    }
    if (!options->db && options->exports->len == 0) {
        error_set(error, ERROR_REFUSED, "serve needs --db URI");
        return error_set_hint(error, "Give it as a flag, or put \"db\" or \"exports\" in the file of --config.");
    }
    return true;
}

static ExportOptions *only_export(const SourceOptions *options)
{
    ExportOptions *export = g_new(ExportOptions, 1);
    *export = (ExportOptions){.db = g_strdup(options->db),
                              .subset = g_strdup(options->subset),
                              .tables = g_new0(char *, 1),
                              .excludes = g_new0(char *, 1),
                              .clients = g_new0(char *, 1)};
    return export;
}

GPtrArray *exports_file_read(const SourceOptions *options, GError **error)
{
    SourceOptions now = {0};
    g_autoptr(Invocation) invocation = invocation_repeat(options->invocation, &now, error);
    if (!invocation || !check_one_form(&now, error) || !check_names(now.exports, error)
        || !check_clients(now.exports, error))
        return NULL;
    if (now.db)
        g_ptr_array_add(now.exports, only_export(&now));
    return g_steal_pointer(&now.exports);
}
