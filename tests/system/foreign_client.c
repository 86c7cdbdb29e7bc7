/* The source agent as a client sees it that shares no code with ours. The checks are in foreign_client.py. */
#include "tests/system/harness/harness.h"

static void serve_items(const char *flags)
{
    sql(SOURCE,
        "CREATE TABLE item (id int, name text, PRIMARY KEY (id, name));"
        "INSERT INTO item SELECT g, 'it''s ' || g FROM generate_series(1, 2500) g");
    serve_start(flags);
}

/* Returns what the check printed. Only Debian's own Python sees python3-grpcio. */
static char *check(const char *name_and_arguments)
{
    Program *client = program_run("/usr/bin/python3 '%s/tests/system/foreign_client.py' '%s/proto/longhaul.proto'"
                                  " 127.0.0.1:%d '%s/target' %s",
                                  PROJECT_DIR, PROJECT_DIR, serve_port(), certificates(), name_and_arguments);
    assert_exit(client, 0);
    return program_out(client);
}

SystemTest(foreign_client, reads_a_table_by_fetch_count_batch_limit_and_rowid_cache)
{
    serve_items("");
    check("reading");
}

SystemTest(foreign_client, requests_rows_by_rowid_and_by_key)
{
    serve_items("");
    check("request_table");
}

SystemTest(foreign_client, learns_from_the_health_check_whether_the_database_is_up)
{
    cluster_use_private(SOURCE, "");
    serve_items("");
    check("serving");
    cluster_stop(SOURCE);
    check("not_serving");
}

SystemTest(foreign_client, gets_nothing_without_the_targets_certificate)
{
    serve_items("");
    check(text("strangers '%s/target'", certificates_make("other")));
    assert_lacks(program_err(serve_program()), "lease");
}

SystemTest(foreign_client, is_refused_malformed_and_oversized_requests_and_keeps_its_lease)
{
    serve_items("");
    check("malformed_requests");
}

SystemTest(foreign_client, has_sql_in_names_and_keys_taken_as_mere_text)
{
    sql(SOURCE, "ALTER DATABASE %s SET standard_conforming_strings = off", database_name());
    serve_items("");
    check("sql_as_text");
}

SystemTest(foreign_client, is_refused_a_lease_beyond_the_limit)
{
    serve_items("--max-leases 2");
    check("lease_limit");
}

SystemTest(foreign_client, is_refused_a_call_beyond_the_limit)
{
    serve_items("--max-calls 2");
    check("call_limit");
}

SystemTest(foreign_client, loses_an_idle_lease_and_its_locks)
{
    serve_items("--lease-timeout 1s --max-blocking 1h");
    char *lease = check("taking_a_lease");
    sql(SOURCE, "SET lock_timeout = '%ds'; LOCK TABLE item", WAIT_DEADLINE_S);
    check(text("expired_lease %s", lease));
}

SystemTest(foreign_client, gets_no_rows_of_another_table_that_took_the_name)
{
    serve_items("");
    char *lease = check("taking_a_lease");
    sql(SOURCE, "ALTER SCHEMA public RENAME TO old; CREATE SCHEMA public; CREATE TABLE public.item AS TABLE old.item");
    check(text("renamed_table %s", lease));
}
