/* Load configurations: into, drop and set, through copy, retry, verify and sync. */
#include "tests/system/harness/loads.h"

#define DATES "set: [{column: placed, to: \"to_date(placed, 'DD/MM/YYYY')\"}]"

static void create_orders(void)
{
    sql(SOURCE,
        "CREATE TABLE orders (id serial PRIMARY KEY, placed text, notes text);"
        "INSERT INTO orders (placed, notes) VALUES ('01/02/2026', 'a'), ('31/12/2025', NULL), (NULL, 'c')");
    sql(TARGET, "CREATE SCHEMA sales; CREATE TABLE sales.orders (id serial PRIMARY KEY, placed date, size int)");
}

SystemTest(transforms, rename_drop_add_and_compute)
{
    create_orders();
    sql(TARGET, "CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql RETURN 2 * $1; CREATE TABLE orders (id serial)");

    assert_exit(target_run("copy %s",
                           LOADS("table: orders, into: sales.orders, drop: notes, set: ["
                                 "{column: placed, to: \"to_date(placed, 'DD/MM/YYYY')\"},"
                                 "{column: SIZE, to: 'twice(orders.id) -- a comment'}]")),
                0);

    assert_value(TARGET, "1|2026-02-01|2\n2|2025-12-31|4\n3||6", "TABLE sales.orders ORDER BY id");
    assert_value(TARGET, "4|1", "SELECT nextval('sales.orders_id_seq'), nextval('public.orders_id_seq')");
    assert_value(TARGET, "t", "SELECT count(*) > 0 FROM pg_stats WHERE schemaname = 'sales'");
}

SystemTest(transforms, do_not_fetch_what_is_dropped)
{
    sql(SOURCE,
        "CREATE TABLE t AS SELECT g AS id, (SELECT string_agg(md5(g || '.' || h), '') FROM generate_series(1, 40) h)"
        " AS noise FROM generate_series(1, 1000) g");
    sql(TARGET, "CREATE TABLE t (id int, noise text DEFAULT 'none')");
    link_throttle(0);

    assert_exit(target_run("copy %s", LOADS("table: t, drop: [noise]")), 0);

    assert_value(TARGET, "1000|none", "SELECT count(*), noise FROM t GROUP BY 2");
    cr_assert_lt(link_bytes(), 100000);
}

SystemTest(transforms, keep_values_of_every_kind_beside_a_computed_column)
{
    const char *types = "CREATE TYPE mood AS ENUM ('ok', 'sad'); CREATE DOMAIN small AS int CHECK (VALUE < 10);";
    const char *plain =
        "id int, f float8, n numeric(6, 2), c char(3), b bytea, at timestamptz, j jsonb, bits bit(3), d small";
    const char *values = "1, '-0', 1.5, 'a', '\\x00ff', '2026-01-01 10:00+02', '{\"a\": [1]}', '101', 7";
    sql(SOURCE, "%s CREATE TABLE plain (%s); CREATE TABLE odd (%s, m mood, a text[], t text)", types, plain, plain);
    sql(SOURCE,
        "INSERT INTO plain VALUES (%s); INSERT INTO odd VALUES (%s, 'sad', '{{a,NULL},{\"\",d}}', E'\\\\N\\t\\n');"
        "INSERT INTO plain DEFAULT VALUES; INSERT INTO odd DEFAULT VALUES",
        values, values);
    sql(TARGET,
        "%s CREATE TABLE plain (%s, extra text); CREATE TABLE odd (%s, m mood, a text[], t text, extra text);"
        "ALTER DATABASE \"%s\" SET TimeZone = 'Asia/Tokyo'",
        types, plain, plain, database_name());
    const char *loads = LOADS("table: plain, set: [{column: extra, to: \"to_char(at, 'HH24')\"}]",
                              "table: odd, set: [{column: extra, to: \"(m > 'ok') || a[2][2]\"}]");

    assert_exit(target_run("copy %s", loads), 0);

    assert_value(TARGET, "17|trued", "SELECT plain.extra, odd.extra FROM plain JOIN odd USING (id)");
    Program *verify = target_run("verify");
    assert_exit(verify, 0);
    assert_contains(program_out(verify), "public.odd: computed columns are not compared: extra.");
    sql(TARGET, "ALTER TABLE plain DROP extra; ALTER TABLE odd DROP extra");
    const char *rows =
        "SET TimeZone = 'UTC'; SELECT plain::text FROM plain UNION ALL SELECT odd::text FROM odd ORDER BY 1";
    assert_text(sql_value(TARGET, "%s", rows), sql_value(SOURCE, "%s", rows));
}

SystemTest(transforms, rename_a_column_and_reject_what_would_be_cut)
{
    sql(SOURCE, "CREATE TABLE t (old int, v text); INSERT INTO t VALUES (1, 'abc'), (2, 'abc ')");
    sql(TARGET,
        "CREATE TABLE t (new bigint GENERATED ALWAYS AS IDENTITY, v varchar(3)); CREATE TABLE fired ();"
        "CREATE RULE r AS ON INSERT TO t DO ALSO INSERT INTO fired DEFAULT VALUES");
    const char *schema = database_schema(TARGET);

    assert_exit(target_run("copy %s", LOADS("table: t, set: [{column: new, to: old * 10}]")), 3);

    assert_value(TARGET, "10|abc|0", "SELECT *, (SELECT count(*) FROM fired) FROM t");
    assert_value(TARGET, "22001|2", "SELECT SQLState, RowData ->> 'old' FROM longhaul.ReplQueue");
    assert_text(database_schema(TARGET), schema);
}

SystemTest(transforms, that_fail_queue_the_row_and_retry_applies_them_again)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 3000) AS id; ALTER TABLE t ADD PRIMARY KEY (id)");
    sql(TARGET,
        "CREATE TABLE t (id int); CREATE FUNCTION f(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN"
        " IF n %% 1000 = 7 THEN RAISE EXCEPTION 'no' USING ERRCODE = 'U0001'; END IF; RETURN -n; END $$");

    assert_exit(target_run("copy %s", LOADS("table: t, set: [{column: id, to: f(id)}]")), 3);
    assert_value(
        TARGET, "7 1007 2007|U0001",
        "SELECT string_agg(RowKey ->> 'id', ' ' ORDER BY Sequence), SQLState FROM longhaul.ReplQueue GROUP BY 2");

    sql(TARGET, "CREATE OR REPLACE FUNCTION f(n int) RETURNS int LANGUAGE sql RETURN -n");
    assert_exit(target_run("retry"), 0);
    assert_value(TARGET, "3000|-4501500", "SELECT count(*), sum(id) FROM t");
}

SystemTest(transforms, that_are_corrected_load_their_table_anew)
{
    create_orders();
    sql(SOURCE, "INSERT INTO orders (placed) VALUES ('2026-03-04'); CREATE TABLE other AS SELECT 1 AS id");
    const char *other = "table: other, into: sales.*";
    assert_exit(target_run("copy %s", LOADS(other, "table: orders, into: sales.*, drop: notes, " DATES)), 3);
    const char *writer = sql_value(TARGET, "SELECT xmin FROM sales.other");

    const char *mended = LOADS(other,
                               "table: orders, into: sales.*, drop: notes, set: [{column: placed, to: \"CASE WHEN"
                               " placed LIKE '%-%' THEN placed::date ELSE to_date(placed, 'DD/MM/YYYY') + 1 END\"}]");
    assert_exit(target_run("retry %s", mended), 0);

    assert_value(TARGET, "2026-02-02\n2026-01-01\n\n2026-03-04", "SELECT placed FROM sales.orders ORDER BY id");
    assert_value(TARGET, writer, "SELECT xmin FROM sales.other");
    loads_assert_refused(text("copy %s", LOADS(other)), "has changed since its run(?s).*--refresh");
}

SystemTest(transforms, with_a_mistake_are_refused_before_anything_changes)
{
    create_orders();
    const char *cases[][2] = {
        {"drop: notes", "values of column \"placed\" .* could change"},
        {DATES, "has no column \"notes\" at the target"},
        {"drop: [notes, nots], " DATES, "no column nots at the source"},
        {"drop: notes, set: [{column: plced, to: '1'}]", "no column plced at the target"},
        {"drop: notes, set: [{column: placed, to: nope(placed)}]",
         "column placed of sales.orders is wrong: function nope"},
        {"drop: notes, set: [{column: placed, to: 'notes::date'}]", "(?s)\"notes\" does not exist.*not fetched"},
        {"drop: notes, set: [{column: placed, to: placed}]", "of type date but expression is of type text"},
        {"drop: notes, set: [{column: placed, to: 'max(placed::date)'}]", "aggregate"},
        {"drop: notes, set: [{column: placed, to: 'unnest(ARRAY[current_date])'}]", "set-returning"},
        {"drop: notes, set: [{column: placed, to: '1); DROP TABLE sales.orders; COMMIT; SELECT (1'}]", "is wrong"},
        {"drop: [id, placed, notes]", "no column of public.orders is left"},
        {"set: [{column: a, to: '1'}, {column: a, to: '2'}]", "loads.yaml:3: set: column a is given twice"},
        {"colour: red", "loads.yaml:3: unknown key \"colour\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        loads_assert_refused(text("copy %s", LOADS(text("table: orders, into: sales.orders, %s", cases[i][0]))),
                             cases[i][1]);
    loads_assert_refused(text("copy %s", LOADS("table: ordrs")), "no table at the source matches ordrs");
    loads_assert_refused(text("copy %s", LOADS("table: orders, into: 'sales.o*'")), "not one table or one schema");
    loads_assert_refused(text("copy %s", LOADS("table: orders", "table: ORDERS")), ":4: table ORDERS is given twice");
}

SystemTest(transforms, create_what_the_target_lacks)
{
    sql_file(SOURCE, "shop.sql");

    Program *copy = target_run("copy %s",
                               LOADS("table: sales.orders, into: '\"New Mart\".sold', drop: [touched, note],"
                                     " set: [{column: big, to: amount > 10}]",
                                     "table: visit, into: old.*", "table: '*.*'"));

    assert_exit(copy, 0);
    assert_value(TARGET, "1|1|5|100|new|f", "TABLE \"New Mart\".sold ORDER BY id LIMIT 1");
    assert_value(TARGET, "PRIMARY KEY (id)",
                 "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = '\"New Mart\".sold'::regclass "
                 "AND contype = 'p'");
    assert_value(TARGET, "2|2|||",
                 "SELECT (SELECT count(*) FROM old.visit), count(*), to_regclass('sales.orders'), to_regclass('visit'),"
                 " to_regclass('sales.large') FROM customer");
    assert_contains(program_err(copy), "VIEW large in schema sales is left out");
    assert_exit(target_run("verify"), 0);
    assert_exit(target_run("sync"), 0);
}

SystemTest(transforms, apply_to_children_and_may_move_rows_between_partitions)
{
    const char *tree =
        "CREATE TABLE t (id int) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);"
        "CREATE TABLE high PARTITION OF t DEFAULT;";
    sql(SOURCE,
        "%s INSERT INTO t VALUES (1), (2), (20); CREATE TABLE parent (id int, secret text);"
        "CREATE TABLE child () INHERITS (parent); INSERT INTO parent VALUES (1, 'x'); INSERT INTO child VALUES (2, "
        "'y')",
        tree);
    sql(TARGET, "%s CREATE TABLE family (id int, secret text)", tree);

    assert_exit(
        target_run("copy %s",
                   LOADS("table: t, set: [{column: id, to: t.id * 5}]", "table: parent, into: family, drop: secret")),
        0);

    assert_value(TARGET, "low|5\nhigh|10\nhigh|100", "SELECT tableoid::regclass, id FROM t ORDER BY id");
    assert_value(TARGET, "1|\n2|", "TABLE family ORDER BY id");
}

SystemTest(transforms, are_respected_by_verify)
{
    create_orders();
    assert_exit(target_run("copy %s", LOADS("table: orders, into: sales.orders, drop: notes, " DATES)), 0);
    sql(SOURCE, "UPDATE orders SET notes = 'other'");
    assert_exit(target_run("verify"), 0);

    sql(TARGET, "UPDATE sales.orders SET id = 9 WHERE id = 1");
    Program *verify = target_run("verify");

    assert_exit(verify, 3);
    assert_matches(program_out(verify), "sales.orders: 1 missing, 1 extra");
}

SystemTest(transforms, that_replace_a_column_make_sync_replace_the_table_only_when_it_must)
{
    create_orders();
    const char *sync = text("sync %s", LOADS("table: orders, into: sales.orders, drop: notes, " DATES));
    const char *rows = "SELECT string_agg(placed::text, ' ' ORDER BY id) FROM sales.orders";
    assert_exit(target_run("%s", sync), 0);
    const char *writers = sql_value(TARGET, "SELECT xmin FROM sales.orders");

    sql(SOURCE, "UPDATE orders SET notes = 'other'");
    Program *idle = target_run("%s", sync);
    assert_exit(idle, 0);
    assert_contains(program_out(idle), "sales.orders: computed columns are not compared");
    assert_value(TARGET, writers, "SELECT xmin FROM sales.orders");

    sql(SOURCE, "UPDATE orders SET placed = '05/05/2025' WHERE id = 1");
    assert_exit(target_run("sync"), 0);
    assert_value(TARGET, "2025-05-05 2025-12-31", "%s", rows);

    sql(TARGET, "UPDATE sales.orders SET placed = NULL");
    assert_exit(target_run("%s", sync), 0);
    assert_value(TARGET, "2025-05-05 2025-12-31", "%s", rows);
}

SystemTest(transforms, that_only_add_a_column_let_sync_repair_single_rows)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT g AS id, g AS v, g AS w FROM generate_series(1, 5) g");
    sql(TARGET, "CREATE TABLE t (id int, v int, w int, sum int)");
    assert_exit(target_run("sync %s", LOADS("table: t, set: [{column: sum, to: id + v}]")), 0);

    sql(SOURCE, "UPDATE t SET v = 100 WHERE id = 5");
    Program *sync = target_run("sync");
    assert_exit(sync, 0);
    assert_contains(program_out(sync), "Repaired public.t: 1 removed, 1 added.");
    assert_value(TARGET, "125", "SELECT sum(sum) FROM t");

    assert_exit(target_run("sync %s", LOADS("table: t, drop: w, set: [{column: sum, to: id}]")), 0);
    assert_value(TARGET, "15|0", "SELECT sum(sum), count(w) FROM t");
}

SystemTest(transforms, that_look_values_up_follow_the_table_that_they_come_after)
{
    sql(SOURCE,
        "CREATE TABLE a_fact AS SELECT generate_series(1, 2000) AS id, 1 AS kind; CREATE TABLE kinds AS SELECT 1 AS "
        "id, 'one' AS name");
    sql(TARGET, "CREATE TABLE a_fact (id int, kind int, name text); CREATE TABLE kinds (id int, name text)");
    const char *loads =
        LOADS("table: a_fact, after: kinds, set: [{column: name, to: SELECT name FROM kinds WHERE kinds.id = kind}]",
              "table: kinds");
    assert_exit(target_run("copy %s", loads), 0);
    assert_value(TARGET, "one|2000", "SELECT name, count(*) FROM a_fact GROUP BY 1");

    sql(SOURCE, "UPDATE kinds SET name = 'uno'");
    assert_exit(target_run("sync"), 0);

    assert_value(TARGET, "uno|2000", "SELECT name, count(*) FROM a_fact GROUP BY 1");
}

SystemTest(transforms, resume_under_a_new_lease_with_what_has_changed)
{
    create_orders();
    const char *copy = text("copy %s", LOADS("table: orders, into: sales.orders, drop: notes, " DATES));
    target_kill_at("State = 'FINISHING'", copy);
    sql(SOURCE, "UPDATE orders SET placed = '05/05/2025' WHERE id = 3");

    assert_exit(target_run("copy"), 0);

    assert_value(TARGET, "3|2025-05-05", "SELECT count(*), min(placed) FROM sales.orders");
}

static void create_lookup(void)
{
    sql(SOURCE, "CREATE TABLE fact AS SELECT 1 AS kind; CREATE TABLE kinds AS SELECT 1 AS id, 'one' AS name");
    sql(TARGET, "CREATE TABLE fact (kind int, name text); CREATE TABLE kinds (id int, name text)");
}

#define LOOKUP                                                                                                         \
    "table: fact, layer: b, after: kinds, set: [{column: name, to: SELECT name FROM kinds WHERE kinds.id = kind}]"

SystemTest(transforms, that_look_values_up_follow_a_change_across_a_kill_and_a_retry)
{
    create_lookup();
    sql(TARGET, "ALTER TABLE kinds ADD CONSTRAINT c CHECK (id > 1)");
    assert_exit(target_run("copy %s", LOADS(LOOKUP, "table: kinds")), 3);
    sql(TARGET, "ALTER TABLE kinds DROP CONSTRAINT c");
    assert_exit(target_run("retry"), 0);
    assert_value(TARGET, "one", "SELECT name FROM fact");

    sql(SOURCE, "UPDATE kinds SET name = 'uno'");
    target_kill_at("DELETE FROM ONLY \"public\".\"fact\"", "sync");
    assert_exit(target_run("sync"), 0);

    assert_value(TARGET, "uno", "SELECT name FROM fact");
    assert_lacks(program_out(target_run("sync")), "Repaired");
}

SystemTest(transforms, that_look_values_up_follow_a_table_of_another_plan)
{
    create_lookup();
    const char *loads = LOADS(LOOKUP, "table: kinds, layer: a");
    for (const char *layer = "ab"; *layer; layer++) {
        assert_exit(target_run("plan create %c", *layer), 0);
        assert_exit(target_run("plan add %c %s --layer %c", *layer, loads, *layer), 0);
        assert_exit(target_run("sync --plan %c", *layer), 0);
    }
    sql(SOURCE, "UPDATE kinds SET name = 'uno'");

    assert_exit(target_run("sync --plan a"), 0);
    assert_exit(target_run("sync --plan b"), 0);

    assert_value(TARGET, "uno", "SELECT name FROM fact");
}

SystemTest(transforms, tell_a_column_named_like_its_table_from_the_whole_row)
{
    sql(SOURCE, "CREATE TABLE city AS SELECT 1 AS id, 'Oslo' AS city; CREATE TABLE packed AS SELECT 1 AS id, 2 AS v");
    sql(TARGET, "CREATE TABLE city (id int, name text); CREATE TABLE packed (doc jsonb)");
    loads_assert_refused(text("copy %s", LOADS("table: city, drop: city, set: [{column: name, to: city}]")),
                         "not fetched");

    assert_exit(target_run("copy %s",
                           LOADS("table: city, set: [{column: name, to: city}]",
                                 "table: packed, set: [{column: doc, to: to_jsonb(packed)}]")),
                0);

    assert_value(TARGET, "Oslo|{\"v\": 2, \"id\": 1}", "SELECT name, doc FROM city, packed");
}

SystemTest(transforms, give_a_shared_sequences_position_to_each_destination)
{
    sql(SOURCE,
        "CREATE SEQUENCE s; CREATE TABLE a (id int DEFAULT nextval('s')); CREATE TABLE b (LIKE a INCLUDING DEFAULTS);"
        "INSERT INTO a DEFAULT VALUES; INSERT INTO b DEFAULT VALUES");
    sql(TARGET, "CREATE SCHEMA w; CREATE TABLE w.a (id serial); CREATE TABLE w.b (id serial)");

    assert_exit(target_run("copy %s", LOADS("table: public.*, into: w.*")), 0);

    assert_value(TARGET, "3|3", "SELECT nextval('w.a_id_seq'), nextval('w.b_id_seq')");
}

SystemTest(transforms, and_direct_copies_take_the_awkward_cases_too)
{
    const char *cases[] = {"references-between-objects", "nested-user-types", "rare-objects",
                           "index-inlines-unqualified-function"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        database_reset(TARGET);
        database_reset(SOURCE);
        sql_file(SOURCE, text("cases/%s.sql", cases[i]));
        serve_start("");
        assert_exit(target_run("copy"), 0);
        assert_exit(
            target_run("copy --refresh %s", LOADS("table: public.*, into: calc.*, set: [{column: one, to: '1'}]")), 0);
        assert_exit(target_run("copy --direct public=mart"), 0);
        serve_stop(SIGTERM);
    }
}
