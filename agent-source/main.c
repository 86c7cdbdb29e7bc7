/* longhaul-source: its commands and settings. */
#include <stddef.h>

#include "agent-source/exports_file.h"
#include "agent-source/extract/monitor.h"
#include "agent-source/options.h"
#include "common/base/stop.h"
#include "common/config/invocation.h"
#include "common/display/log_files.h"
#include "common/manager/manager.h"
#include "common/setfile/inspect.h"

#define FIELD(name) offsetof(SourceOptions, name)
#define WEEK_MS (INT64_C(7) * 24 * 3600 * 1000)

enum {
    PAIR,
    SERVE,
    EXTRACT,
    INSPECT,
};

#define FOR_EXPORTS (FOR(SERVE) | FOR(EXTRACT))

static ExitStatus inspect_command(const SourceOptions *options, GError **error)
{
    return inspect_set_file(options->invocation->arguments[0], options->json, error);
}

static ExitStatus (*const RUN[])(const SourceOptions *, GError **) = {
    [PAIR] = pair_command, [SERVE] = serve_command, [EXTRACT] = extract_command, [INSPECT] = inspect_command};

static const Command COMMANDS[] = {
    [PAIR] = {"pair", "Make the certificates by which the two agents know each other.",
              "Makes a certificate authority and a certificate for each agent, valid for ten years, and prints the "
              "commands to run next. DIR/source stays here, DIR/target goes to the target site, and DIR/authority "
              "holds the key that signed both. It never overwrites a pair. With --client or --renew it works on the "
              "pair that is in DIR.",
              .examples = {"--host db.example.org --out certs", "--host db.example.org 192.0.2.7 --out certs",
                           "--out certs --client staging", "--out certs --renew"}},
    [SERVE] = {"serve", "Offer a database to target agents.",
               "Serves a database's schema and rows to the target agents that hold a paired certificate, until SIGINT "
               "or SIGTERM. It only reads the database. Each copy takes a lease: a snapshot, with locks that keep its "
               "tables from being dropped or rewritten. SIGHUP makes it read its exports and certificates again.",
               .examples = {"--db postgresql:///shop --listen 0.0.0.0:7543 --tls certs/source",
                            "--config source.yaml"}},
    [EXTRACT] =
        {"extract", "Write a database, or a subset of it, to a set file.",
         "Writes one snapshot's schema and rows to a compressed, checksummed file, which \"longhaul-target copy "
         "--from-file\" loads without a source agent. It only reads the database. The file gets its name when "
         "it is whole, and replaces an earlier set file. Each table's counts are printed at the end, also after "
         "SIGINT or SIGTERM, and at any time on SIGUSR1.",
         .examples = {"--db postgresql:///shop --out shop.lhset",
                      "--db postgresql:///shop --subset brazil.yaml --dry-run",
                      "--db postgresql:///shop --subset brazil.yaml --watch"}},
    [INSPECT] = INSPECT_COMMAND,
    {0},
};

static const Setting SETTINGS[] = {
    {"host", "NAME_OR_IP", SETTING_LIST, FIELD(hosts), FOR(PAIR),
     "A name or address by which the target site reaches this machine.", .takes_several = true},
    {"out", "DIR", SETTING_TEXT, FIELD(out), FOR(PAIR), "The folder to write into.", .required = true},
    {"client", "NAME", SETTING_TEXT, FIELD(client), FOR(PAIR),
     "Add a target, in DIR/NAME. Exports list this name in their clients. The first target is named \"target\"."},
    {"renew", NULL, SETTING_SWITCH, FIELD(renew), FOR(PAIR),
     "Give the authority and every certificate in DIR ten years from now. Keys, names and hosts stay."},

    {"db", "URI", SETTING_TEXT, FIELD(db), FOR_EXPORTS,
     "The source database, as any libpq connection string. libpq's environment, service and password files apply."},
    {"subset", "FILE", SETTING_TEXT, FIELD(subset), FOR_EXPORTS,
     "Take only the rows of db that this file's rules choose, with its masks applied."},
    {"exports", NULL, SETTING_RECORDS, FIELD(exports), FOR_EXPORTS,
     "In place of db, a list of what to offer. Where there are several and any has tables or exclude, each must list "
     "its clients.",
     .record = &EXPORT_RECORD},
    {"tls", "DIR", SETTING_TEXT, FIELD(tls), FOR(SERVE), "The folder \"source\" that pair wrote.", .required = true},
    {"listen", "HOST:PORT", SETTING_ADDRESS, FIELD(listen), FOR(SERVE),
     "Where to accept connections. 0.0.0.0 is every address of this machine.", .preset = "localhost:7543"},
    {"metrics", "HOST:PORT", SETTING_ADDRESS, FIELD(metrics), FOR(SERVE),
     "Serve Prometheus metrics at this address, over plain HTTP.", .needs_port = true},
    {"lease-timeout", "TIME", SETTING_DURATION, FIELD(lease_timeout_ms), FOR(SERVE),
     "How long a lease lasts without a call from its target.", .preset = "30min", .min = 1, .max = WEEK_MS},
    {"lease-timeout", "TIME", SETTING_DURATION, FIELD(lease_timeout_ms), FOR(EXTRACT),
     "How long --watch keeps its snapshot while the rules are not saved.", .preset = "30min", .min = 1000,
     .max = WEEK_MS},
    {"max-blocking", "TIME", SETTING_DURATION, FIELD(max_blocking_ms), FOR_EXPORTS,
     "How long a lease may keep another session's DDL waiting before it is given up.", .preset = "10s", .max = WEEK_MS},
    {"max-leases", "N", SETTING_NUMBER, FIELD(max_leases), FOR(SERVE), "The most leases to hold at once.",
     .preset = "8", .min = 1, .max = 1024},
    {"max-calls", "N", SETTING_NUMBER, FIELD(max_calls), FOR(SERVE), "The most calls to serve at once.", .preset = "64",
     .min = 1, .max = 1024},

    {"export", "NAME", SETTING_TEXT, FIELD(export_name), FOR(EXTRACT),
     "Which of the exports in the file of --config to extract."},
    {"table", "PATTERN", SETTING_LIST, FIELD(tables), FOR(EXTRACT),
     "Extract only the tables that match. Patterns are psql's, such as 'sales.*'.", .flag_only = true},
    {"exclude", "PATTERN", SETTING_LIST, FIELD(excludes), FOR(EXTRACT), "Leave out the tables that match.",
     .flag_only = true},
    {"out", "SETFILE", SETTING_TEXT, FIELD(out), FOR(EXTRACT),
     "The file to write, or a folder for it. Without it, the file goes into the subset's out_dir or else the current "
     "folder, and is named after the export and the subset."},
    {"jobs", "N", SETTING_NUMBER, FIELD(jobs), FOR(EXTRACT), "How many tables, or ranges of one, to read at once.",
     .preset = "4", .min = 1, .max = 32},
    {"watch", NULL, SETTING_SWITCH, FIELD(watch), FOR(EXTRACT),
     "Keep the snapshot, and extract again whenever the subset's file is saved, until SIGINT or SIGTERM."},
    {"dry-run", NULL, SETTING_SWITCH, FIELD(dry_run), FOR(EXTRACT), "Give the counts, and write no set file."},
    {"estimate", NULL, SETTING_SWITCH, FIELD(estimate), FOR(EXTRACT),
     "Estimate out of how many rows a subset has chosen, which saves reading every table to count them."},
    {"log-dir", "DIR", SETTING_TEXT, FIELD(log_dir), FOR(EXTRACT),
     "The folder for the log and the latest counts. Without it, systemd's log directory for the unit, or else "
     "$XDG_STATE_HOME/longhaul.",
     .find_preset = log_files_default_folder},
    {"json", NULL, SETTING_SWITCH, FIELD(json), FOR(EXTRACT) | FOR(INSPECT), "Print JSON."},
    {0},
};

static const Program PROGRAM = {
    "longhaul-source",
    "The half of Longhaul that runs beside the source database. It serves rows over mutual TLS to longhaul-target, "
    "which loads them at the other site.",
    COMMANDS,
    SETTINGS,
    {
        [EXIT_EQUAL] = "Done, or stopped by a signal while serving.",
        [EXIT_INTERRUPTED] = "Stopped while extracting, or failed for a reason that may pass, such as a database that "
                             "cannot be reached.",
        [EXIT_REFUSED] = "Refused before any change: usage, configuration, certificates, rules or a damaged file.",
    },
    "offer a PostgreSQL database to a distant site",
    "longhaul-source.service serves what /etc/longhaul/source.yaml describes, as the user longhaul, whose password "
    "file is /var/lib/longhaul/.pgpass. Reloading it reads the exports and certificates again without ending leases.",
    "longhaul-target(1), pg_dump(1), systemctl(1)",
};

static ExitStatus run(Invocation *invocation, GError **error)
{
    SourceOptions *options = invocation->options;
    options->invocation = invocation;
    if (invocation->command == EXTRACT)
        monitor_reserve_signal();
    stop_on_signals(invocation->command == SERVE ? EXIT_EQUAL : EXIT_INTERRUPTED);
    if (invocation->command == SERVE)
        manager_attach();
    return RUN[invocation->command](options, error);
}

int main(int argc, char **argv)
{
    SourceOptions options = {0};
    return invocation_main(&PROGRAM, &options, argc, argv, run);
}
