/* More sequences, small tables and changed rows than one statement or one transaction takes. */
#include "tests/system/harness/loads.h"

/* Runs a statement at the source for each number from 1 to `count`, which is its %1$s, with three digits. */
static void repeat(int count, const char *statement)
{
    sql(SOURCE, "DO $$ BEGIN FOR n IN 1..%d LOOP EXECUTE format('%s', to_char(n, 'FM000')); END LOOP; END $$", count,
        statement);
}

/* Every other one has been called. */
static void create_sequences(void)
{
    repeat(120, "CREATE SEQUENCE s%1$s; SELECT setval(''s%1$s'', %1$s, %1$s %% 2 = 0)");
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");
}

SystemTest(many_objects, verify_names_just_the_sequences_that_differ_or_are_missing)
{
    create_sequences();
    assert_exit(target_run("copy"), 0);
    assert_same();
    assert_exit(target_run("verify"), 0);
    sql(TARGET,
        "SELECT nextval('s050'), nextval('s051'), nextval('s120'); DROP SEQUENCE s060, s070; CREATE VIEW s070 AS "
        "SELECT");

    Program *verify = target_run("verify");

    assert_exit(verify, 3);
    assert_matches(program_out(verify),
                   "\\Apublic.s050: the sequence is at 50 at the source, and at 51 at the target\n"
                   "public.s051: the sequence is before 51 at the source, and at 51 at the target\n"
                   "public.s060: the target has no such sequence\n"
                   "public.s070: the target has no such sequence\n"
                   "public.s120: the sequence is at 120 at the source, and at 121 at the target\n"
                   "The target differs");
}

SystemTest(many_objects, verify_fails_on_the_one_sequence_that_it_may_not_read)
{
    create_sequences();
    assert_exit(target_run("copy"), 0);
    role_create(TARGET, "sequence_reader", "LOGIN");
    sql(TARGET,
        "GRANT SELECT ON t TO sequence_reader; GRANT SELECT ON ALL SEQUENCES IN SCHEMA public TO sequence_reader;"
        "REVOKE SELECT ON s077 FROM sequence_reader");
    target_use_role("sequence_reader");

    Program *verify = target_run("verify");

    assert_exit(verify, 1);
    assert_contains(program_err(verify), "permission denied for sequence s077");
}

SystemTest(many_objects, a_sequence_whose_name_passes_to_another_loses_the_lease)
{
    create_sequences();
    tripwire_set((Trip){.nth = 1, .pattern = "FROM STDIN", .action = TRIP_HOLD});
    Program *copy = target_start("copy");
    tripwire_wait();
    sql(SOURCE,
        "ALTER SEQUENCE s077 RENAME TO spare; ALTER SEQUENCE s110 RENAME TO s077; ALTER SEQUENCE spare RENAME TO s110");
    tripwire_clear();

    assert_exit(copy, 0);
    assert_contains(program_err(copy), "\"s077\" was renamed or dropped");
    assert_same();
}

SystemTest(many_objects, a_sequence_that_stands_for_two_takes_the_further_whatever_lies_between_them)
{
    sql(SOURCE,
        "CREATE TABLE a (id serial); CREATE TABLE m (); CREATE TABLE z (id serial);"
        "SELECT setval('a_id_seq', 900), setval('z_id_seq', 5)");
    repeat(520, "ALTER TABLE m ADD c%1$s serial; SELECT setval(''m_c%1$s_seq'', %1$s)");
    sql(TARGET, "CREATE TABLE merged (id serial)");

    assert_exit(target_run("copy %s", LOADS("table: a, into: merged", "table: z, into: merged", "table: m")), 0);

    assert_value(TARGET, "901", "SELECT nextval('merged_id_seq')");
    assert_value(
        TARGET, "520",
        "SELECT count(*) FROM pg_sequences WHERE sequencename = format('m_c%%s_seq', to_char(last_value, 'FM000'))");
}

/* Afterwards, the first two rows of each differ. */
static void copy_and_change_tables(const char *flags)
{
    repeat(60, "CREATE TABLE t%1$s AS SELECT g AS id, g AS v FROM generate_series(1, 5) g");
    assert_exit(target_run("copy %s", flags), 0);
    repeat(60, "UPDATE t%1$s SET v = 0 WHERE id <= 2");
}

static const char *tables_with_old_rows(void)
{
    return sql_value(TARGET,
                     "SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class WHERE relname ~ '^t\\d+$' AND"
                     " NOT xpath_exists('//v[. = 0]', query_to_xml('TABLE ' || relname, false, false, ''))");
}

SystemTest(many_objects, small_tables_share_transactions_unless_they_have_something_to_suspend)
{
    copy_and_change_tables("");
    sql(TARGET,
        "CREATE TRIGGER g BEFORE UPDATE ON t055 FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()");

    assert_exit(target_run("sync"), 0);

    assert_same_rows();
    assert_value(TARGET, "t001|25\nt026|25\nt051|4\nt055|1\nt056|5",
                 "SELECT min(TableName), count(*) FROM longhaul.RunRange r JOIN longhaul.RunTable USING (TableID)"
                 " WHERE Kind = 0 GROUP BY r.xmin::text ORDER BY 1");
}

/* A unique index rejects the second of the new rows. */
static void reject_one_row_of(const char *table)
{
    sql(TARGET, "CREATE UNIQUE INDEX ON %s (v)", table);
}

SystemTest(many_objects, a_table_over_its_cap_fails_alone_and_its_neighbours_errors_count_once)
{
    copy_and_change_tables("");
    reject_one_row_of("t028");
    reject_one_row_of("t030");
    reject_one_row_of("t032");

    Program *sync = target_run("sync --max-errors 2 --property BULK_MAX_ERRORS.public.t030=0");

    assert_exit(sync, 3);
    assert_text(tables_with_old_rows(), "t030");
    assert_value(TARGET, "t030", "SELECT TableName FROM longhaul.RunTable WHERE State <> 'COMPLETED'");
    assert_value(
        TARGET, "t028|4\nt032|4",
        "SELECT TableName, RowsLoaded FROM longhaul.ReplQueue JOIN longhaul.RunTable USING (TableID) ORDER BY 1");
    assert_contains(table_log("public.t026"), "repaired: 2 rows removed, 2 added");
}

SystemTest(many_objects, a_failed_table_holds_back_only_what_comes_after_it)
{
    const char *loads = LOADS("table: t002, after: t003", "table: public.*");
    copy_and_change_tables(loads);
    reject_one_row_of("t003");

    Program *sync = target_run("sync %s --property BULK_MAX_ERRORS=0", loads);

    assert_exit(sync, 3);
    assert_contains(program_out(sync), "Skipped because public.t003 failed: public.t002.");
    assert_text(tables_with_old_rows(), "t002 t003");
}

SystemTest(many_objects, a_sync_killed_within_a_shared_transaction_leaves_all_its_tables_old)
{
    copy_and_change_tables("");

    target_kill_at("COPY \"public\".\"t058\"", "sync");

    assert_matches(tables_with_old_rows(), "^t051 (t05\\d ){8}t060$");
    assert_exit(target_run("sync"), 0);
    assert_same();
}

SystemTest(many_objects, sync_names_the_one_table_that_is_gone)
{
    copy_and_change_tables("");
    sql(TARGET, "DROP TABLE t042");

    Program *sync = target_run("sync");

    assert_exit(sync, 2);
    assert_matches(program_err(sync), "(?s)public.t042, which the run of .* filled, is gone.*--recreate");
}

SystemTest(many_objects, sync_fetches_more_changed_rows_than_one_statement_lists)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 180000) AS id");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "INSERT INTO t SELECT generate_series(-50001, -1)");

    Program *sync = target_run("sync");

    assert_exit(sync, 0);
    assert_contains(program_out(sync), "0 removed, 50001 added");
    assert_same();
}
