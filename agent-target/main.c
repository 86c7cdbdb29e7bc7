/* longhaul-target: its commands and settings. */
#include <stddef.h>
#include <string.h>

#include "agent-target/options.h"
#include "common/base/stop.h"
#include "common/config/invocation.h"
#include "common/config/scalar.h"
#include "common/display/log_files.h"
#include "common/manager/manager.h"
#include "common/setfile/inspect.h"

#define FIELD(name) offsetof(TargetOptions, name)
#define YEAR_MS (INT64_C(365) * 24 * 3600 * 1000)
#define LINK_EXAMPLE "--from db.example.org --tls certs/target --db postgresql:///shop"

enum {
    COPY,
    CHECK,
    VERIFY,
    SYNC,
    RETRY,
    STATUS,
    LIMIT,
    QUEUE,
    PROPERTY,
    PLAN,
    FORGET,
    INSPECT,
};

#define FOR_JOB (FOR(COPY) | FOR(SYNC) | FOR(RETRY))
#define FOR_LINK (FOR_JOB | FOR(CHECK) | FOR(VERIFY))
#define FOR_CHOICE (FOR(COPY) | FOR(CHECK) | FOR(VERIFY) | FOR(SYNC))
#define FOR_LOAD (FOR(COPY) | FOR(CHECK))
#define FOR_DIRECT (FOR_LOAD | FOR(RETRY))
#define FOR_ALL (~FOR(INSPECT))

static ExitStatus inspect_command(const TargetOptions *options, GError **error)
{
    return inspect_set_file(options->arguments[0], options->json, error);
}

static ExitStatus (*const RUN[])(const TargetOptions *, GError **) = {
    [COPY] = copy_command,         [CHECK] = check_command,   [VERIFY] = verify_command, [SYNC] = sync_command,
    [RETRY] = retry_command,       [STATUS] = status_command, [LIMIT] = limit_command,   [QUEUE] = queue_command,
    [PROPERTY] = property_command, [PLAN] = plan_command,     [FORGET] = forget_command, [INSPECT] = inspect_command,
};

static const Command COMMANDS[] = {
    [COPY] = {"copy", "Copy the source's database into this one, or resume doing so.",
              "Copies one snapshot of the source: schema, rows, indexes, constraints, sequence values and large "
              "objects. An unfinished run always resumes. After a completed run it says so and changes nothing. Rows "
              "that the target rejects go to ReplQueue, and the others load.",
              .examples = {LINK_EXAMPLE, LINK_EXAMPLE " --table 'sales.*' --jobs 8",
                           "--config shop.yaml --plan daily --refresh", "--db postgresql:///shop --direct raw=mart"}},
    [CHECK] = {"check", "List everything that would stop a copy, each with its fix.",
               "Does all that a copy with the same flags does before its first change, and lists every problem at "
               "once. It exits with status 2 if anything would stop the copy.",
               .examples = {LINK_EXAMPLE, "--config shop.yaml"}},
    [VERIFY] = {"verify", "Compare this database with the source, and change nothing.",
                "Compares tables, columns, rows, sequences and large objects with a fresh snapshot. Each end hashes "
                "its own rows, so little crosses the link. It trusts no bookkeeping, and so also checks copies that "
                "other tools made. It exits with status 3 on any difference.",
                .examples = {LINK_EXAMPLE, "--config shop.yaml --table 'sales.*'"}},
    [SYNC] = {"sync", "Make this database equal to the source, for the price of the difference.",
              "Removes the rows that a fresh snapshot lacks and fetches those that it has gained, then brings "
              "sequences, large objects and materialized views up to date. Tables that foreign keys link change in one "
              "transaction. Into an empty database it copies.",
              .examples = {LINK_EXAMPLE, "--config shop.yaml --dry-run", LINK_EXAMPLE " --adopt"}},
    [RETRY] = {"retry", "Load the rows in ReplQueue again.",
               "Asks the source for the rows in ReplQueue again, loads them and marks them applied. Run it after "
               "mending what made the target reject them.",
               .examples = {LINK_EXAMPLE, "--config shop.yaml"}},
    [STATUS] = {"status", "Show how far the copy is, from any terminal.",
                "Shows each table's state, rows, share done, rate and errors, and the run's time left and "
                "bottleneck. It reads only the target database.",
                .examples = {"--db postgresql:///shop", "--config shop.yaml --watch"}},
    [LIMIT] = {"limit", "Change the rate limit of the running copy.",
               "Gives the copy that is running in this database a new rate limit, until it exits. Without a rate, as "
               "a flag or in the file, it lifts the limit.",
               .examples = {"--db postgresql:///shop --limit-rate 20Mbit", "--db postgresql:///shop"}},
    [QUEUE] = {"queue", "List the rows that the target rejected, or waive some.",
               "Lists the unresolved entries of ReplQueue, grouped by cause.",
               .examples = {"--db postgresql:///shop", "--db postgresql:///shop --discard 17 --discard 18"}},
    [PROPERTY] = {"property",
                  "Show or set ReplProperties.",
                  "Shows every property, or the one named. NAME=VALUE sets one, also before a first copy, and NAME= "
                  "removes it. The properties are APPSRV_FETCH_COUNT_BULK (rows in a batch), BULK_MAX_CACHE (rowids "
                  "in each range's cache), BULK_MAX_ERRORS (a table is given up when its errors exceed this) and "
                  "BULK_MAX_ERRORS.schema.table (the same, for one table).",
                  "NAME[=VALUE]",
                  {"--db postgresql:///shop BULK_MAX_ERRORS=100",
                   "--db postgresql:///shop BULK_MAX_ERRORS=", "--db postgresql:///shop"}},
    [PLAN] = {"plan",
              "Create, change, show or drop execution plans.",
              "A plan is a named set of load objects that the target database stores, for copy --plan and sync --plan. "
              "create makes an empty one. add gives it the objects of --load-config that fit the filters, or without a "
              "file the tables of --object, or all. Adding again refreshes them. remove takes the same filters. show "
              "gives the order and the last outcome, list names the plans, and drop removes one.",
              "NAME",
              {"create daily --db postgresql:///shop",
               "add daily --db postgresql:///shop --load-config warehouse.yaml --dataflow daily",
               "show daily --db postgresql:///shop --graph"},
              "create|add|remove|show|list|drop"},
    [FORGET] = {"forget", "Remove a run's bookkeeping.",
                "Removes what Longhaul has recorded about a run, and never any of the copied data.",
                .examples = {"--db postgresql:///shop"}},
    [INSPECT] = INSPECT_COMMAND,
    {0},
};

static bool check_property(const char *entry, GError **error)
{
    if (entry[0] != '=' && strchr(entry, '='))
        return true;
    error_set(error, ERROR_REFUSED, "\"%s\" is not NAME=VALUE", entry);
    return error_set_hint(error, "Write it like BULK_MAX_ERRORS=100.");
}

static bool check_on_error(const char *text, GError **error)
{
    return g_str_equal(text, "continue") || g_str_equal(text, "abort")
        || error_set(error, ERROR_REFUSED, "\"%s\" is neither continue nor abort", text);
}

static bool check_sequence(const char *entry, GError **error)
{
    int64_t sequence = 0;
    return scalar_parse_number(entry, 1, INT64_MAX, &sequence, error);
}

static const Setting SETTINGS[] = {
    {"from", "HOST:PORT", SETTING_ADDRESS, FIELD(from), FOR_LINK,
     "The source agent, by a name or address that was given to pair. Without a port, 7543.", .required = true,
     .unless = {"from-file", "direct"}},
    {"from-file", "SETFILE", SETTING_TEXT, FIELD(from_file), FOR_LINK,
     "Read a set file that longhaul-source extract wrote, in place of the source agent."},
    {"direct", "FROM=TO", SETTING_TEXT, FIELD(direct), FOR_DIRECT,
     "Load the tables of the schema FROM into those of TO, inside this database and without a source agent."},
    {"tls", "DIR", SETTING_TEXT, FIELD(tls), FOR_LINK, "The folder \"target\" that longhaul-source pair wrote.",
     .required = true, .unless = {"from-file", "direct"}},
    {"db", "URI", SETTING_TEXT, FIELD(db), FOR_ALL,
     "The target database, as any libpq connection string. libpq's environment, service and password files apply.",
     .required = true},
    {"export", "NAME", SETTING_TEXT, FIELD(export_name), FOR_LINK,
     "Which of the source agent's exports to read. An export is named after its database."},

    {"table", "PATTERN", SETTING_LIST, FIELD(tables), FOR_CHOICE,
     "Copy only the tables that match. Patterns are psql's, such as 'sales.*'."},
    {"exclude", "PATTERN", SETTING_LIST, FIELD(excludes), FOR_CHOICE, "Leave out the tables that match."},
    {"load-config", "FILE", SETTING_TEXT, FIELD(load_config), FOR_LINK | FOR(PLAN),
     "A YAML file of load objects: which tables to load, into which, in what order and with what transforms."},
    {"plan", "NAME", SETTING_TEXT, FIELD(plan), FOR_LINK, "Take the load objects of this execution plan."},
    {"on-error", "continue|abort", SETTING_TEXT, FIELD(on_error), FOR_JOB | FOR(PLAN),
     "What a failed table stops: the tables that depend on it, or the whole run. A run's flag beats its plan's.",
     .check = check_on_error},
    {"max-errors", "N", SETTING_NUMBER, FIELD(max_errors), FOR_JOB,
     "Stop when the rejected rows of all tables together exceed this.", .preset = "none", .max = INT64_MAX,
     .may_be_none = true},
    {"jobs", "N", SETTING_NUMBER, FIELD(jobs), FOR_LINK, "How many tables, or ranges of one, to load at once.",
     .preset = "4", .min = 1, .max = 32},
    {"property", "NAME=VALUE", SETTING_LIST, FIELD(properties), FOR_JOB | FOR(CHECK),
     "Override one of ReplProperties for this run. \"longhaul-target property --help\" lists them.",
     .check = check_property, .extends_file = true},
    {"truncate", NULL, SETTING_SWITCH, FIELD(truncate), FOR_LOAD,
     "Allow replacing rows that Longhaul did not load. It never reopens a completed run."},
    {"refresh", NULL, SETTING_SWITCH, FIELD(refresh), FOR_LOAD,
     "Start a new run over the same tables, after one that ended with status 0 or 3."},
    {"recreate", NULL, SETTING_SWITCH, FIELD(recreate), FOR_LOAD | FOR(SYNC),
     "Allow dropping and rebuilding what Longhaul created, when the source's schema has changed."},
    {"no-owner", NULL, SETTING_SWITCH, FIELD(no_owner), FOR_CHOICE, "Leave out owners and grants."},
    {"skip-privileged", NULL, SETTING_SWITCH, FIELD(skip_privileged), FOR_LOAD | FOR(SYNC),
     "Skip and list the objects that only a superuser can create, instead of refusing the copy."},
    {"dry-run", NULL, SETTING_SWITCH, FIELD(dry_run), FOR(COPY) | FOR(SYNC),
     "Show the tables, their order and sizes, and every destructive step. Change nothing."},
    {"adopt", NULL, SETTING_SWITCH, FIELD(adopt), FOR(SYNC),
     "Allow changing and removing rows that Longhaul did not load from this source."},
    {"limit-rate", "RATE", SETTING_RATE, FIELD(limit_rate), FOR_JOB | FOR(LIMIT),
     "The most to send over the link each second, over all streams, such as 20Mbit or 2.5MB.", .preset = "none"},
    {"metrics", "HOST:PORT", SETTING_ADDRESS, FIELD(metrics), FOR_JOB,
     "Serve Prometheus metrics at this address, over plain HTTP.", .needs_port = true},
    {"retry-for", "TIME", SETTING_DURATION, FIELD(retry_for_ms), FOR_JOB | FOR(VERIFY),
     "How long to keep trying a broken link.", .preset = "1h", .max = YEAR_MS},
    {"log-dir", "DIR", SETTING_TEXT, FIELD(log_dir), FOR_LINK,
     "The folder for the run's log and each table's. Without it, systemd's log directory for the unit, or else "
     "$XDG_STATE_HOME/longhaul.",
     .find_preset = log_files_default_folder},

    {"object", "PATTERN", SETTING_LIST, FIELD(objects), FOR(PLAN), "Choose the load objects whose tables match."},
    {"part", "LABEL", SETTING_LIST, FIELD(parts), FOR(PLAN), "Choose those of this part."},
    {"dataflow", "LABEL", SETTING_LIST, FIELD(dataflows), FOR(PLAN), "Choose those of this dataflow."},
    {"layer", "LABEL", SETTING_LIST, FIELD(layers), FOR(PLAN), "Choose those of this layer."},
    {"type", "LABEL", SETTING_LIST, FIELD(types), FOR(PLAN), "Choose those of this type."},
    {"graph", NULL, SETTING_SWITCH, FIELD(graph), FOR(PLAN), "Print the order as a Graphviz graph."},

    {"json", NULL, SETTING_SWITCH, FIELD(json), FOR(PLAN) | FOR(INSPECT) | FOR(STATUS) | FOR(QUEUE), "Print JSON."},
    {"watch", NULL, SETTING_SWITCH, FIELD(watch), FOR(STATUS), "Keep showing it as it changes."},
    {"discard", "SEQUENCE", SETTING_LIST, FIELD(discards), FOR(QUEUE),
     "Waive the entry with this number: its row stays missing, and summaries say so.", .check = check_sequence},
    {"force", NULL, SETTING_SWITCH, FIELD(force), FOR(FORGET), "Forget even while queued rows are unresolved."},
    {0},
};

static const Program PROGRAM = {
    "longhaul-target",
    "The half of Longhaul that runs beside the target database. It pulls a PostgreSQL database from longhaul-source "
    "at the other site, and loads it.",
    COMMANDS,
    SETTINGS,
    {
        [EXIT_EQUAL] = "Done, and equal.",
        [EXIT_INTERRUPTED] = "Interrupted, or failed for a reason that may pass. Running it again resumes.",
        [EXIT_REFUSED] = "Refused before any change: usage, configuration, or a state that must be mended first.",
        [EXIT_INCOMPLETE] = "Ran to its end, but rows are queued or tables failed.",
    },
    "copy a PostgreSQL database from a distant site",
    "longhaul-target@NAME.service runs the copy that /etc/longhaul/NAME.yaml describes, as the user longhaul, whose "
    "password file is /var/lib/longhaul/.pgpass. It starts again after status 1 or a kill, and logs to "
    "/var/log/longhaul/NAME. Reloading it applies the file's limit-rate. longhaul-target@NAME.timer starts it nightly.",
    "longhaul-source(1), psql(1), systemctl(1)",
};

static ExitStatus run(Invocation *invocation, GError **error)
{
    TargetOptions *options = invocation->options;
    options->arguments = invocation->arguments;
    stop_on_signals(EXIT_INTERRUPTED);
    if (FOR(invocation->command) & FOR_JOB)
        manager_attach();
    return RUN[invocation->command](options, error);
}

int main(int argc, char **argv)
{
    TargetOptions options = {0};
    return invocation_main(&PROGRAM, &options, argc, argv, run);
}
