#include "agent-source/schema/dump.h"

#include "agent-source/schema/programs.h"

struct DumpFile {
    char *folder;
    Running *pg_dump; /* Until there is an archive. */
    int archive;
};

/* Names the very server that the session reached, and leaves the password for the environment. */
static char *connection_argument(PGconn *connection)
{
    GString *argument = g_string_new("--dbname=");
    PQconninfoOption *options = PQconninfo(connection);
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        const char *value = g_str_equal(option->keyword, "host") ? PQhost(connection)
            : g_str_equal(option->keyword, "hostaddr")           ? PQhostaddr(connection)
            : g_str_equal(option->keyword, "port")               ? PQport(connection)
                                                                 : option->val;
        if (!value || !*value || *option->dispchar == '*' || g_str_equal(option->keyword, "options"))
            continue;
        /* pg_dump's libpq may be older than ours, and refuses an option that it does not know. */
        if (g_strcmp0(value, option->compiled) == 0 && !(option->envvar && g_getenv(option->envvar)))
            continue;
        g_autoptr(GString) escaped = g_string_new(value);
        g_string_replace(escaped, "\\", "\\\\", 0);
        g_string_replace(escaped, "'", "\\'", 0);
        g_string_append_printf(argument, "%s='%s' ", option->keyword, escaped->str);
    }
    PQconninfoFree(options);
    return g_string_free(argument, false);
}

/* Settings of the role or the database would change how the script is written. */
static char **dump_environment(PGconn *connection)
{
    PQconninfoOption *options = PQconninfo(connection);
    const PQconninfoOption *option = options;
    while (!g_str_equal(option->keyword, "options"))
        option++;
    g_autofree char *settings =
        g_strconcat(option->val ? option->val : "", " -c standard_conforming_strings=on -c quote_all_identifiers=off",
                    " -c statement_timeout=0 -c TimeZone=GMT -c lc_monetary=C -c bytea_output=hex -c jit=off", NULL);
    PQconninfoFree(options);
    char **environment = g_environ_setenv(g_get_environ(), "PGOPTIONS", settings, true);
    return *PQpass(connection) ? g_environ_setenv(environment, "PGPASSWORD", PQpass(connection), true) : environment;
}

static void add_argument(GStrvBuilder *arguments, char *argument)
{
    g_strv_builder_add(arguments, argument);
    g_free(argument);
}

static Running *start_pg_dump(PGconn *connection, const Snapshot *snapshot, const char *folder, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_argument(builder, g_build_filename(folder, "pg_dump", NULL));
    add_argument(builder, connection_argument(connection));
    add_argument(builder, g_strconcat("--snapshot=", snapshot->id, NULL));
    add_argument(builder, g_strconcat("--encoding=", PQparameterStatus(connection, "client_encoding"), NULL));
    /* --schema-only would leave out the refreshes of materialized views. */
    g_strv_builder_add_many(builder, "--format=custom", "--section=pre-data", "--section=post-data", "--no-blobs",
                            "--no-subscriptions", "--exclude-schema=longhaul", "--no-password", NULL);
    for (size_t i = 0; i < snapshot->selection->relations->len; i++) {
        const Relation *relation = snapshot->selection->relations->pdata[i];
        if (relation_is_lockable(relation) && (!selection_brings(snapshot->selection, relation) || !relation->readable))
            add_argument(builder, g_strconcat("--exclude-table=", relation->quoted, NULL));
        /* pg_dump reads every sequence's value, even for the sections that do not hold it. */
        if (relation->kind == 'S' && !relation->readable)
            add_argument(builder, g_strconcat("--exclude-table-data=", relation->quoted, NULL));
    }
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_auto(GStrv) environment = dump_environment(connection);
    return programs_start(arguments, environment, -1, error);
}

static char *read_section(const char *folder, int archive, const char *section, bool no_owner, const Stop *stop,
                          GError **error)
{
    g_autofree char *program = g_build_filename(folder, "pg_restore", NULL);
    const char *arguments[] = {program,    "--verbose", "--file=-", section, no_owner ? "--no-owner" : NULL,
                               "--no-acl", NULL};
    lseek(archive, 0, SEEK_SET);
    return programs_read((char **)arguments, archive, stop, error);
}

DumpFile *dump_file_start(Session *session, const Snapshot *snapshot, const char *folder, GError **error)
{
    Running *pg_dump = start_pg_dump(session_connection(session), snapshot, folder, error);
    return pg_dump ? g_memdup2(&(DumpFile){g_strdup(folder), pg_dump, -1}, sizeof(DumpFile)) : NULL;
}

static bool await_archive(DumpFile *file, const Stop *stop, GError **error)
{
    g_autoptr(Running) pg_dump = g_steal_pointer(&file->pg_dump);
    if (pg_dump)
        file->archive = programs_finish(pg_dump, stop, error);
    return file->archive >= 0;
}

DumpFile *dump_file_write(Session *session, const Snapshot *snapshot, const Stop *stop, GError **error)
{
    g_autofree char *folder = programs_find(session, stop, error);
    g_autoptr(DumpFile) file = folder ? dump_file_start(session, snapshot, folder, error) : NULL;
    return file && await_archive(file, stop, error) ? g_steal_pointer(&file) : NULL;
}

void dump_file_free(DumpFile *file)
{
    g_clear_pointer(&file->pg_dump, programs_free);
    if (file->archive >= 0)
        close(file->archive);
    g_free(file->folder);
    g_free(file);
}

Dump *dump_read(DumpFile *file, bool no_owner, const Stop *stop, GError **error)
{
    if (!await_archive(file, stop, error))
        return NULL;
    g_autoptr(Dump) dump = g_new0(Dump, 1);
    dump->before_rows = read_section(file->folder, file->archive, "--section=pre-data", no_owner, stop, error);
    if (dump->before_rows)
        dump->after_rows = read_section(file->folder, file->archive, "--section=post-data", no_owner, stop, error);
    return dump->after_rows ? g_steal_pointer(&dump) : NULL;
}

void dump_free(Dump *dump)
{
    g_free(dump->before_rows);
    g_free(dump->after_rows);
    g_free(dump);
}
