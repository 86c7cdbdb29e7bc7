/* extract with a subset: its counts, what stays out of the file, and --watch. */
#include <stdio.h>
#include <unistd.h>

#include "tests/system/harness/harness.h"
#include "tests/system/harness/standby.h"
#include "tests/system/harness/traces.h"

#define BRAZIL "rules:\n  - {table: customer, where: \"country = 'Brazil'\"}\n"
#define SALES "  - {from: customer, to: sale}\n"
#define CHOSEN "[.continued, .tables[].chosen]"

/* Brazil has 10 of the 100 customers. They have 30 sales, of 5 of the 50 products. */
static void create_shop(void)
{
    sql(SOURCE,
        "CREATE TABLE customer (id int PRIMARY KEY, country text, email text);"
        "CREATE TABLE product (id int PRIMARY KEY);"
        "CREATE TABLE sale (id serial PRIMARY KEY, customer int REFERENCES customer, product int REFERENCES product);"
        "INSERT INTO customer SELECT g, CASE g %% 10 WHEN 0 THEN 'Brazil' ELSE 'planted land' END, 'planted' || g"
        " FROM generate_series(1, 100) g; INSERT INTO product SELECT generate_series(0, 49);"
        "INSERT INTO sale (customer, product) SELECT 1 + g %% 100, g %% 50 FROM generate_series(1, 300) g");
}

static void assert_loads(const char *counts)
{
    database_reset(TARGET);
    assert_exit(from_file_run("copy"), 0);
    assert_value(TARGET, text("%s|2", counts),
                 "SELECT (SELECT count(*) FROM customer), (SELECT count(*) FROM product), (SELECT count(*) FROM sale),"
                 " count(*) FROM pg_constraint WHERE conrelid = 'sale'::regclass AND contype = 'f' AND convalidated");
}

SystemTest(extract_subset, from_a_standby_says_what_brought_each_row_and_equals_the_live_export)
{
    cluster_use_private(SOURCE, "");
    create_shop();
    char *rules = test_file("brazil.yaml", BRAZIL SALES);
    Program *run = extract_start("--subset %s --db %s", rules, standby_start("-c hot_standby_feedback=on"));
    assert_exit(run, 0);
    assert_matches(program_out(run), "^public\\.customer +10 +100  10 by rule 1 ");
    assert_matches(program_out(run), "^public\\.product +5 +50  5 by foreign key sale_product_fkey ");
    assert_matches(program_out(run), "^public\\.sale +30 +300  30 by rule 2 ");
    assert_loads("10|5|30");

    serve_start(text("--subset %s", rules));
    assert_exit(target_run("verify"), 0);
}

SystemTest(extract_subset, goes_into_its_out_dir_unless_it_is_a_dry_run)
{
    create_shop();
    char *command = text("longhaul-source extract --db %s --log-dir %s --json --subset %s", database_uri(SOURCE),
                         test_path("logs"), test_file("brazil.yaml", text("out_dir: %s\n" BRAZIL, test_path("made"))));
    Program *dry = program_run("%s --dry-run --estimate", command);
    assert_exit(dry, 0);
    assert_text(text_query(program_out(dry), ".tables[0] | [.chosen, .written, .estimated, .reasons[].rule]"),
                "[10,0,true,1]");
    cr_assert(!g_file_test(test_path("made"), G_FILE_TEST_EXISTS));

    assert_exit(program_run("%s", command), 0);
    assert_matches(
        program_out(program_run("longhaul-source inspect %s/%s-brazil.lhset", test_path("made"), database_name())),
        "^A subset of .* 10 rows in 3 tables");
}

SystemTest(extract_subset, that_is_stopped_while_it_chooses_shows_how_far_it_got)
{
    create_shop();
    char *rules = test_file("slow.yaml", BRAZIL "  - {table: sale, where: 'slowly(id)'}\n");
    sql(SOURCE,
        "CREATE FUNCTION slowly(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN PERFORM pg_sleep(60); END'");
    Program *run = extract_start("--subset %s --json", rules);
    wait_until(sql_number(SOURCE,
                          "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                          " AND wait_event = 'PgSleep'"));
    cr_assert_eq(program_stop(run, SIGTERM), 1);
    assert_text(text_query(program_out(run), "[.stage, .tables[].chosen]"), "[\"stopped\",10,0,0]");
    cr_assert(!g_file_test(set_file(), G_FILE_TEST_EXISTS));
}

static char *masks(const char *email)
{
    return test_file("masked.yaml",
                     text(BRAZIL "  - {table: product, where: \"id::text = 'planted rule'\"}\n"
                                 "masks:\n  - table: customer\n    keep: [id, country, scan, shouted]\n"
                                 "    set: [{column: email, to: \"%s\"}]\n  - {table: product, keep: all}\n",
                          email));
}

/* The target's columns of text take whatever the file has, in a generated column too. */
SystemTest(extract_subset, has_no_masked_value_no_other_row_and_no_rule_in_its_file_or_logs)
{
    create_shop();
    sql(SOURCE,
        "ALTER TABLE customer ADD scan oid, ADD shouted text GENERATED ALWAYS AS (email || '!') STORED;"
        "UPDATE customer SET scan = lo_from_bytea(0, country::bytea) WHERE id IN (9, 10)");
    sql(TARGET, "CREATE TABLE customer (id int PRIMARY KEY, country text, email text, scan oid, shouted text)");
    Program *failed = extract_start("--subset %s", masks("email::int::text"));
    cr_assert(program_wait(failed) != 0 && !g_file_test(set_file(), G_FILE_TEST_EXISTS));
    assert_contains(program_err(failed), "22P02");

    Program *run = extract_start("--subset %s", masks("md5(email || 'planted key')"));
    assert_exit(run, 0);
    assert_exit(from_file_run("copy"), 0);
    assert_value(TARGET, "10|Brazil",
                 "SELECT count(shouted), (SELECT encode(data, 'escape') FROM pg_largeobject) FROM customer");
    assert_lacks(text("%s%s%s%s%s", traces_of_program(failed), traces_of_program(run), traces_in_manifest(),
                      traces_in_logs(), traces_in_database(TARGET)),
                 "planted");
}

static Program *watcher;
static int saves;

/* Waits until the next save has been dealt with, and returns what was logged about it. */
static char *await_save(void)
{
    saves++;
    wait_until(text_count(program_err(watcher), "watching .*\n") >= saves || !program_is_running(watcher));
    char **parts = g_regex_split_simple("(?<=rules\\.yaml\n)", program_err(watcher), 0, 0);
    cr_assert(text_count(program_err(watcher), "watching ") == saves, "%s", program_err(watcher));
    return parts[saves - 1];
}

static void watch(const char *flags)
{
    create_shop();
    watcher = extract_start("--watch --json --subset %s %s", test_path("rules.yaml"), flags);
    await_save();
}

/* As many editors do: under another name, which is then renamed. */
static char *save(const char *rules)
{
    cr_assert(rename(test_file("rules.yaml~", rules), test_path("rules.yaml")) == 0);
    return await_save();
}

static char *last_counts(void)
{
    return text_query(text_capture(program_out(watcher), "^(.*)\n\\z"), CHOSEN);
}

SystemTest(extract_watch, continues_after_additions_and_says_why_it_starts_afresh)
{
    test_file("rules.yaml", BRAZIL);
    watch("");
    assert_text(last_counts(), "[false,10,0,0]");
    sql(SOURCE, "DELETE FROM sale");

    assert_contains(save(BRAZIL SALES), "continuing from the rows already chosen");
    assert_text(last_counts(), "[true,10,5,30]");
    assert_loads("10|5|30");
    assert_contains(save("# A comment.\n" BRAZIL SALES), "the rules are the same");
    assert_matches(save(BRAZIL "  - {from: customer, to: sale, enabled: false}\n"),
                   "afresh, since rule 2 .* was disabled");
    assert_text(last_counts(), "[false,10,0,0]");
    assert_matches(save("rules:\n  - {table: customer, limit: 3}\n"), "afresh, since rule 1 .* was edited");
    assert_loads("3|0|0");
    cr_assert_eq(program_stop(watcher, SIGINT), 0);
}

SystemTest(extract_watch, keeps_the_last_good_state_through_mistakes)
{
    test_file("rules.yaml", BRAZIL);
    watch("");
    assert_matches(save(BRAZIL "  - {tabel: sale}\n"), "error: .*rules.yaml:3(.*\n)+the last good extraction stands");
    assert_matches(save("rules:\n  - {table: sale, where: absent}\n"), "error: .*rules.yaml:2.*rule 1");
    assert_matches(save(""), "error: .*rules.yaml");
    cr_assert(unlink(test_path("rules.yaml")) == 0);
    assert_contains(await_save(), "No such file");
    kill(program_pid(watcher), SIGUSR1);
    wait_until(text_count(program_out(watcher), "\n") == 2);
    assert_text(last_counts(), "[false,10,0,0]");
    assert_loads("10|0|0");

    save(BRAZIL SALES);
    assert_text(last_counts(), "[true,10,5,30]");
    save("rules: [");
    cr_assert_eq(program_stop(watcher, SIGTERM), 2);
}

/* The first half alone is a valid file, which would choose every product. */
SystemTest(extract_watch, waits_for_a_half_written_file_to_be_closed_also_behind_a_link)
{
    cr_assert(g_mkdir_with_parents(test_path("elsewhere"), 0700) == 0);
    char *real = test_file("elsewhere/real.yaml", BRAZIL);
    cr_assert(symlink(real, test_path("rules.yaml")) == 0);
    watch("--dry-run --lease-timeout 1s");

    FILE *file = fopen(real, "we");
    cr_assert(fputs(BRAZIL "  - table: product\n", file) >= 0 && fflush(file) == 0);
    program_wait_for(watcher, "ended: no call came");
    sql(SOURCE, "UPDATE customer SET country = 'Brazil' WHERE id = 1");
    cr_assert(fputs("    limit: 2\n", file) >= 0 && fclose(file) == 0);
    assert_contains(await_save(), "afresh, from a new snapshot");
    assert_text(text_query(program_out(watcher), CHOSEN), "[false,10,0,0]\n[false,11,2,0]");
}

SystemTest(extract_watch, does_not_continue_from_rows_that_a_replaced_function_chose)
{
    static const char FUNCTION[] =
        "CREATE OR REPLACE FUNCTION pick(int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN $1 <=";
    static const char PICK[] = "rules:\n  - {table: customer, where: pick(id)}\n";
    sql(SOURCE, "%s 2", FUNCTION);
    test_file("rules.yaml", PICK);
    watch("");
    sql(SOURCE, "%s 7", FUNCTION);
    assert_contains(save(text("%s  - table: product\n", PICK)), "afresh, from a new snapshot");
    assert_text(last_counts(), "[false,7,50,0]");
}
