/* The command queue: lists ReplQueue's open entries by cause, and waives entries. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "agent-target/ledger/store.h"
#include "agent-target/options.h"
#include "agent-target/sql.h"
#include "common/base/log.h"
#include "common/config/scalar.h"

/* Of each cause. ReplQueue itself has them all. */
enum {
    SHOWN_ENTRIES = 10,
    JSON_ENTRIES = 1000,
    SHOWN_CHARACTERS = 100,
};

static bool discard_each(Session *session, bool exists, char *const *sequences, GError **error)
{
    for (; *sequences; sequences++) {
        int64_t sequence;
        if (!scalar_parse_number(*sequences, 1, INT64_MAX, &sequence, error))
            return error_wrap(error, "--discard");
        g_autoptr(PGresult) closed = exists
            ? session_query(session,
                            "UPDATE longhaul.ReplQueue SET Applied = true, Outcome = 'discarded'"
                            " WHERE Sequence = $1 AND (NOT Applied OR Outcome = 'discarded') RETURNING 1",
                            PARAMS(NUMBER(sequence)), error)
            : NULL;
        if (exists && !closed)
            return false;
        if (PQntuples(closed) == 0) {
            error_set(error, ERROR_REFUSED, "ReplQueue has no open entry %" PRId64, sequence);
            return error_set_hint(error, "Nothing was discarded. Run queue without --discard to see the entries.");
        }
    }
    return true;
}

static bool discard(Session *session, bool exists, char *const *sequences, GError **error)
{
    return store_lock(session, 0, 0, error) && session_run(session, "BEGIN", error)
        && discard_each(session, exists, sequences, error) && store_commit_durably(session, error);
}

static void print_cause(Row cause, const PGresult *entries)
{
    int64_t rows = row_number(cause, "rows");
    g_autofree char *table = log_printable(row_text(cause, "SrcTable"));
    g_autofree char *message = log_printable(row_text(cause, "message"));
    printf("%s: %" PRId64 " %s, SQLSTATE %s: %s\n  %10s  %-12s  %s\n", table, rows, rows == 1 ? "row" : "rows",
           row_text(cause, "SQLState"), message, "sequence", "rowid", "row");
    FOR_ROWS(entry, entries) {
        g_autofree char *data = log_printable(row_text(entry, "RowData"));
        g_autofree char *key = row_text(entry, "RowKey") ? log_printable(row_text(entry, "RowKey")) : NULL;
        bool cut = g_utf8_strlen(data, -1) > SHOWN_CHARACTERS;
        if (cut)
            *g_utf8_offset_to_pointer(data, SHOWN_CHARACTERS) = '\0';
        printf("  %10s  %-12s  %s%s%s\n", row_text(entry, "Sequence"), row_text(entry, "SrcRecord"), data,
               !cut      ? ""
                   : key ? "... with the key "
                         : "...",
               cut && key ? key : "");
    }
    if (rows > PQntuples(entries))
        printf("  and %" PRId64 " more, in longhaul.ReplQueue\n", rows - PQntuples(entries));
    printf("\n");
}

static json_t *json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *cause_as_json(Row cause, const PGresult *entries)
{
    json_t *list = json_array();
    FOR_ROWS(entry, entries) {
        g_autofree char *valid = g_utf8_make_valid(row_text(entry, "json"), -1);
        json_array_append_new(list, json_loads(valid, 0, NULL));
    }
    return json_pack("{so so ss so sI so}", "export", json_text(row_text(cause, "SrcDB")), "table",
                     json_text(row_text(cause, "SrcTable")), "sqlstate", row_text(cause, "SQLState"), "message",
                     json_text(row_text(cause, "message")), "rows", (json_int_t)row_number(cause, "rows"), "entries",
                     list);
}

/* `json` is NULL for text. */
static bool list_causes(Session *session, json_t *json, int64_t *open, int64_t *discarded, GError **error)
{
    g_autoptr(PGresult) causes =
        session_query(session, SQL_QUEUE_CAUSES, PARAMS(NUMBER(json ? JSON_ENTRIES : SHOWN_ENTRIES)), error);
    FOR_ROWS(cause, causes) {
        g_autoptr(PGresult) entries =
            session_query(session, SQL_QUEUE_ENTRIES, PARAMS(row_text(cause, "sequences")), error);
        if (!entries)
            return false;
        *open += row_number(cause, "rows");
        if (json)
            json_array_append_new(json, cause_as_json(cause, entries));
        else
            print_cause(cause, entries);
    }
    g_autoptr(PGresult) waived = causes
        ? session_query(session, "SELECT count(*) FROM longhaul.ReplQueue WHERE Outcome = 'discarded'", NO_PARAMS,
                        error)
        : NULL;
    if (waived)
        *discarded = row_number(first_row(waived), "count");
    return waived != NULL;
}

static bool list(Session *session, bool exists, bool as_json, GError **error)
{
    int64_t open = 0, discarded = 0;
    json_auto_t *causes = as_json ? json_array() : NULL;
    if (exists && !list_causes(session, causes, &open, &discarded, error))
        return false;
    if (!as_json) {
        printf("Rows in ReplQueue: %" PRId64 " waiting, %" PRId64 " discarded.\n", open, discarded);
        return true;
    }
    json_auto_t *all =
        json_pack("{sI sI sO}", "waiting", (json_int_t)open, "discarded", (json_int_t)discarded, "causes", causes);
    g_autofree char *text = json_dumps(all, JSON_INDENT(2));
    printf("%s\n", text);
    return true;
}

ExitStatus queue_command(const TargetOptions *options, GError **error)
{
    bool exists;
    g_autoptr(Session) session = session_open(options->db, SESSION_WRITING, NULL, error);
    bool done = session && store_exists(session, &exists, error)
        && (!options->discards[0] || discard(session, exists, options->discards, error))
        && list(session, exists, options->json, error);
    return done ? EXIT_EQUAL : error_exit_status(*error);
}
