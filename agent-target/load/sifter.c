#include "agent-target/load/sifter.h"

#include "agent-target/load/writer.h"
#include "common/pg/copy.h"

enum {
    ROWS_PER_ROUND_TRIP = 64
};

static const char FIRST_PRELUDE[] = "SAVEPOINT rows;";

typedef struct {
    Session *session;
    const Table *table;
    const Batch *batch;
    bool begun;
    const char *prelude; /* What must come before the next write, to leave one fresh savepoint. */
} Writer;

static void reject_clear(void *reject)
{
    g_error_free(((Reject *)reject)->error);
}

GArray *rejects_new(void)
{
    GArray *rejects = g_array_new(false, false, sizeof(Reject));
    g_array_set_clear_func(rejects, reject_clear);
    return rejects;
}

bool sifter_prepare(Session *session, const Run *run, GError **error)
{
    g_autofree char *search_path = run_search_path_sql(run);
    g_autofree char *time_zone = run_time_zone_sql(run);
    return session_runf(session, error, "%s %s %s SET CONSTRAINTS ALL IMMEDIATE",
                        PQtransactionStatus(session_connection(session)) == PQTRANS_IDLE ? "BEGIN;" : "", search_path,
                        time_zone);
}

bool sifter_may_write_ahead(const Sifter *sifter, const Table *table)
{
    return !sifter->usual_gap && !table->insert && table->length_limits->len == 0;
}

bool sifter_write_ahead(Sifter *sifter, Session *session, const Table *table, const Batch *batch, size_t end,
                        GError **error)
{
    size_t first = sifter->ahead;
    sifter->ahead = end;
    return writer_write_ahead(session, first ? NULL : FIRST_PRELUDE, table, batch, first, end, error);
}

static bool write_rows(Sifter *sifter, Writer *writer, size_t first, size_t end, GError **error)
{
    bool done = sifter->ahead
        ? sifter_write_ahead(sifter, writer->session, writer->table, writer->batch, end, error)
            && writer_finish_ahead(writer->session, writer->table, end, error)
        : writer_write(writer->session, writer->prelude, writer->table, writer->batch, first, end, error);
    sifter->ahead = 0;
    writer->prelude = done ? "RELEASE rows; SAVEPOINT rows;" : "ROLLBACK TO rows;";
    writer->begun = true;
    return done;
}

/*
 * Where to cut rows [first, end) that failed together. The context "COPY t, line 7" is written for people, in any
 * language, so it only guides the search: a row is rejected when it has failed alone.
 */
static size_t find_suspect(const GError *error, size_t first, size_t end)
{
    const char *context = error_context(error) ? g_strrstr(error_context(error), "COPY ") : NULL;
    const char *comma = context ? strchr(context, ',') : NULL;
    uint64_t line = comma ? g_ascii_strtoull(comma + strcspn(comma, "0123456789"), NULL, 10) : 0;
    return line >= 1 && line <= end - first ? first + line - 1 : first + (end - first) / 2;
}

/* The database cuts spaces off a value that is too long for its varchar, and says nothing. */
static GError *check_lengths(const Table *table, const Batch *batch, size_t row, CopyField *fields, GString *value)
{
    GError *error = NULL;
    if (!copy_split_row(batch, row, fields, table->columns->len, NULL))
        return NULL;
    for (guint i = 0; !error && i < table->length_limits->len; i++) {
        LengthLimit limit = g_array_index(table->length_limits, LengthLimit, i);
        CopyField field = fields[limit.column];
        if (field.size <= limit.characters || field.data[field.size - 1] != ' ')
            continue;
        g_string_truncate(value, 0);
        if (batch->format == ROW_FORMAT_TEXT)
            copy_unescape(field, value);
        else
            g_string_append_len(value, field.data, (gssize)field.size);
        if (g_utf8_validate_len(value->str, value->len, NULL)
            && (size_t)g_utf8_strlen(value->str, -1) > limit.characters) {
            error_set(&error, ERROR_FAILED, "value too long for type character varying(%zu)", limit.characters);
            error_set_sql(&error, "22001", NULL);
        }
    }
    return error;
}

/* Returns the first row that would be cut short, or `end`. */
static size_t find_overlong(const Table *table, const Batch *batch, size_t first, size_t end, GError **fault)
{
    if (table->length_limits->len == 0)
        return end;
    g_autofree CopyField *fields = g_new(CopyField, table->columns->len);
    g_autoptr(GString) value = g_string_new(NULL);
    while (first < end && !(*fault = check_lengths(table, batch, first, fields, value)))
        first++;
    return first;
}

/*
 * A slice that fails is work lost, and each slice costs a round trip. Half the usual gap keeps both small. Where gaps
 * are short, the round trip costs more than the rows, so a slice had better reach the next reject.
 */
static size_t slice_size(const Sifter *sifter)
{
    size_t gap = MAX(sifter->usual_gap, sifter->since_reject);
    return sifter->usual_gap ? MAX(gap / 2, MIN(3 * gap - 2, (size_t)ROWS_PER_ROUND_TRIP)) : SIZE_MAX;
}

/* Writes rows from `*at` until one fails alone. Then `*fault` is set, and `*at` is that row. */
static bool write_until_fault(Sifter *sifter, Writer *writer, size_t *at, size_t end, GError **fault, GError **error)
{
    size_t suspect = SIZE_MAX;
    while (*at < end) {
        size_t count = *at == suspect ? 1 : MIN(MIN(end, suspect) - *at, slice_size(sifter));
        g_autoptr(GError) failure = NULL;
        size_t slice_end = find_overlong(writer->table, writer->batch, *at, *at + count, &failure);
        if (slice_end > *at)
            g_clear_error(&failure);
        if (!failure && write_rows(sifter, writer, *at, slice_end, &failure)) {
            sifter->since_reject += slice_end - *at;
            *at = slice_end;
            suspect = *at > suspect ? SIZE_MAX : suspect;
        } else if (!writer_blames_rows(writer->table, failure)) {
            return error_pass(error, &failure);
        } else if (slice_end - *at <= 1) {
            *fault = g_steal_pointer(&failure);
            return true;
        } else {
            suspect = find_suspect(failure, *at, slice_end);
        }
    }
    return true;
}

/* Other threads count the same table's errors, and only one may take them past the cap. */
static bool count_error(Table *table, uint64_t cap)
{
    uint64_t errors = table->errors;
    while (errors <= cap) {
        if (atomic_compare_exchange_weak(&table->errors, &errors, errors + 1)) {
            table->run->errors++;
            return true;
        }
    }
    return false;
}

bool sifter_write(Sifter *sifter, Session *session, Table *table, const Batch *batch, size_t first, size_t *end,
                  uint64_t cap, GArray *rejects, GError **error)
{
    Writer writer = {session, table, batch, false, FIRST_PRELUDE};
    size_t at = first;
    while (at < *end && rejects->len < SIFTER_MAX_REJECTS && (sifter->ahead || table->errors <= cap)
           && (rejects->len == 0 || sifter->uncapped || !run_has_too_many_errors(table->run))) {
        g_autoptr(GError) fault = NULL;
        if (!write_until_fault(sifter, &writer, &at, *end, &fault, error))
            return false;
        if (!fault || !count_error(table, cap))
            break;
        Reject reject = {at++, g_steal_pointer(&fault)};
        g_array_append_val(rejects, reject);
        size_t gap = sifter->since_reject + 1;
        *sifter = (Sifter){sifter->usual_gap ? (sifter->usual_gap + gap) / 2 : gap, 0, sifter->uncapped};
    }
    *end = at;
    return !writer.begun
        || session_run(session,
                       g_str_has_prefix(writer.prelude, "ROLLBACK") ? "ROLLBACK TO rows; RELEASE rows" : "RELEASE rows",
                       error);
}
