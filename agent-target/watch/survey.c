#include "agent-target/watch/survey.h"

#include "agent-target/ledger/store.h"
#include "agent-target/sql.h"

/* store_exists, but for its refusal of a role that may only read, such as a monitor's. */
static bool find_records(Session *session, bool *exists, GError **error)
{
    g_autoptr(PGresult) found = session_query(session, SQL_LEDGER_EXISTS, NO_PARAMS, error);
    if (!found)
        return false;
    Row row = first_row(found);
    *exists = row_flag(row, "has_tables");
    return (!row_flag(row, "permitted") && !row_flag(row, "standby")) || store_exists(session, exists, error);
}

static json_t *read_records(Session *session, int pid, GError **error)
{
    g_autoptr(PGresult) read = session_query(session, SQL_STATUS_READ, PARAMS(pid ? NUMBER(pid) : NULL), error);
    if (!read) {
        if (error_has_sqlstate(*error, "42501"))
            error_set_hint(error, "Connect as the role that copies, or as a member of pg_read_all_data.");
        return NULL;
    }
    g_autofree char *valid = g_utf8_make_valid(row_text(first_row(read), "status"), -1);
    json_error_t fault;
    json_t *records = json_loads(valid, 0, &fault);
    if (!records)
        error_set(error, ERROR_FAILED, "could not read Longhaul's records: %s", fault.text);
    return records;
}

json_t *survey_take(Session *session, GError **error)
{
    /* The lock is read first, so that a run that ends meanwhile is never taken for an interrupted one. */
    int pid;
    bool exists;
    if (!store_holder(session, &pid, error) || !find_records(session, &exists, error))
        return NULL;
    json_auto_t *records = exists ? read_records(session, pid, error) : json_pack("{s[] s[]}", "runs", "suspended");
    if (!records)
        return NULL;
    json_t *survey = json_pack("{sb so?}", "running", pid != 0, "server_process", pid ? json_integer(pid) : NULL);
    json_object_update(survey, records);
    return survey;
}

bool survey_has_interrupted_run(const json_t *survey)
{
    const json_t *runs = json_object_get(survey, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        if (g_str_equal(json_string_value(json_object_get(json_array_get(runs, i), "state")), "interrupted"))
            return true;
    }
    return false;
}
