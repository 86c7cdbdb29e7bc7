/* Subsets of random schemas, against the least closed set as plain SQL computes it. */
#include "tests/system/harness/harness.h"

enum {
    SCHEMAS = 25,
    STAGES = 3,
};

static void generate(int seed)
{
    sql_file(SOURCE, "schemas/random-references.sql");
    sql(SOURCE,
        "SELECT setseed(%d / 1000.0);"
        "DO $$ BEGIN FOR i IN 1 .. %d LOOP CALL truth.add_schema('s' || i, %d); END LOOP; END $$",
        seed, SCHEMAS, STAGES);
    /* Only analyzed tables look large enough to be searched by their indexes. */
    if (seed % 2)
        sql(SOURCE, "ANALYZE");
    cr_assert(sql_number(SOURCE,
                         "SELECT count(*) FROM truth.keys a JOIN truth.keys b"
                         " ON (a.parent, a.child) = (b.child, b.parent) AND a.parent <> a.child")
              > 0);
}

/* Half of the later stages' rules are there already, but disabled. */
static char *write_rules(int stage)
{
    return test_file(
        "rules.yaml",
        sql_value(SOURCE,
                  "SELECT 'rules:' UNION ALL (SELECT format('  - {%%s, enabled: %%s}', yaml, (stage <= %d)::text)"
                  " FROM truth.rules WHERE stage <= %d OR length(yaml) %% 2 = 0 ORDER BY md5(yaml))",
                  stage, stage));
}

static long count_closure(int stage)
{
    return sql_number(SOURCE, "SELECT count(*) FROM truth.closure(%d)", stage);
}

static void assert_target_has_closure(int stage)
{
    const char *all =
        sql_value(SOURCE, "SELECT string_agg('SELECT uid FROM ' || name, ' UNION ALL ') FROM truth.tables");
    assert_text(sql_value(TARGET, "SELECT array_agg(uid ORDER BY uid) FROM (%s) AS rows", all),
                sql_value(SOURCE, "SELECT array_agg(uid ORDER BY uid) FROM truth.closure(%d) AS uid", stage));
    cr_assert(count_closure(stage) < sql_number(SOURCE, "SELECT sum(size) * 4 / 5 FROM truth.tables"));
    const char *keys = "SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND convalidated AND conparentid = 0"
                       " AND connamespace::regnamespace::text ~ '^s\\d'";
    assert_text(sql_value(TARGET, "%s", keys), sql_value(SOURCE, "SELECT count(*) FROM truth.keys"));
}

static void check_afresh(int seed)
{
    generate(seed);
    serve_start(text("--subset %s", write_rules(STAGES)));
    assert_exit(target_run("copy --table 's*.*'"), 0);
    assert_target_has_closure(STAGES);
}

static void check_continuing(int seed)
{
    generate(seed);
    const char *file = test_path("rows.set");
    Program *watch = program_start("longhaul-source extract --db %s --subset %s --out %s --log-dir %s --watch",
                                   database_uri(SOURCE), write_rules(1), file, test_path("logs"));
    for (int stage = 1; stage <= STAGES; stage++) {
        program_wait_for(watch, text("(?s)(watching .*){%d}", stage));
        if (stage < STAGES) {
            cr_assert(count_closure(stage) < count_closure(stage + 1));
            write_rules(stage + 1);
        }
    }
    cr_assert(text_count(program_err(watch), "^continuing") == STAGES - 1, "%s", program_err(watch));
    program_stop(watch, SIGTERM);
    assert_exit(target_run("copy --from-file %s --table 's*.*'", file), 0);
    assert_target_has_closure(STAGES);
}

SystemTest(subset_closure, is_the_least_closed_set_with_seed_1)
{
    check_afresh(1);
}

SystemTest(subset_closure, is_the_least_closed_set_with_seed_2)
{
    check_afresh(2);
}

SystemTest(subset_closure, is_the_same_when_continued_with_seed_1)
{
    check_continuing(1);
}

SystemTest(subset_closure, is_the_same_when_continued_with_seed_3)
{
    check_continuing(3);
}
