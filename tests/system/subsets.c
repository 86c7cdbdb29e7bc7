/* Which rows a subset's rules choose, and a subset as an export. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/midway.h"
#include "tests/system/harness/standby.h"
#include "tests/system/harness/traces.h"

static char *write_rules(const char *rules)
{
    return test_file("rules.yaml", text("rules:\n%s\n", rules));
}

static void serve_rules(const char *rules)
{
    serve_start(text("--subset %s", write_rules(rules)));
}

/* Copies into an empty target. */
static void copy_with(const char *rules)
{
    database_reset(TARGET);
    serve_rules(rules);
    assert_exit(target_run("copy"), 0);
    serve_stop(SIGTERM);
}

static char *ids(const char *table)
{
    return sql_value(TARGET, "SELECT string_agg(id::text, ' ' ORDER BY id) FROM %s", table);
}

static char *refusal_of(const char *rules)
{
    Program *serve = program_run("longhaul-source serve --db %s --tls %s/source --listen 127.0.0.1:%d --subset %s",
                                 database_uri(SOURCE), certificates(), port_reserve(), write_rules(rules));
    assert_exit(serve, 2);
    return program_err(serve);
}

static const char *reload(void)
{
    Program *serve = serve_program();
    size_t said = strlen(program_err(serve));
    kill(program_pid(serve), SIGHUP);
    wait_until(text_count(program_err(serve) + said, "reloaded|could not reload"));
    return program_err(serve) + said;
}

static void create_shop(void)
{
    sql(SOURCE,
        "CREATE TABLE city (id int PRIMARY KEY); INSERT INTO city SELECT generate_series(1, 9);"
        "CREATE TABLE customer (id int PRIMARY KEY, city int REFERENCES city);"
        "INSERT INTO customer SELECT g, nullif(g, 2) FROM generate_series(1, 9) g;"
        "CREATE TABLE sale (id int, buyer int REFERENCES customer, payer int REFERENCES customer);"
        "INSERT INTO sale VALUES (1, 1, 1), (2, 2, 5), (3, 5, NULL), (4, 7, 1), (5, 8, 8);"
        "CREATE TABLE unreached AS SELECT 1 AS id");
}

static const char SHOP_RULES[] = "- {table: customer, where: id = 2}\n"
                                 "- {from: customer, to: sale, from_columns: id, to_columns: buyer}\n"
                                 "- {table: unreached, enabled: false}";

static void assert_shop_arrived(void)
{
    assert_text(text("%s, %s, %s, %s", ids("customer"), ids("sale"), ids("city"), ids("unreached")), "2 5, 2 3, 5, ");
    assert_value(TARGET, "3",
                 "SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND convalidated"
                 " AND connamespace = 'public'::regnamespace");
}

SystemTest(subsets, are_chosen_on_a_standby_by_a_role_that_can_only_read)
{
    cluster_use_private(SOURCE, "");
    create_shop();
    role_create(SOURCE, "subset_reader", "LOGIN IN ROLE pg_read_all_data");
    const char *standby = standby_start("-c hot_standby_feedback=on");
    serve_start(text("--db %s?user=subset_reader --subset %s", standby, write_rules(SHOP_RULES)));
    assert_exit(target_run("copy"), 0);
    assert_shop_arrived();
    assert_exit(target_run("verify"), 0);
}

SystemTest(subsets, are_the_same_whichever_tables_a_target_asks_for)
{
    create_shop();
    serve_rules(SHOP_RULES);
    assert_exit(target_run("copy --table city"), 0);
    assert_text(ids("city"), "5");
}

SystemTest(subsets, count_each_tables_rows_by_what_brought_them)
{
    create_shop();
    Program *counts =
        program_run("longhaul-source extract --db %s --subset %s --log-dir %s --dry-run --json", database_uri(SOURCE),
                    write_rules(text("%s\n- table: city", SHOP_RULES)), test_path("logs"));
    assert_exit(counts, 0);
    Program *brief =
        program_run("jq -r '.tables[] | [.name, .chosen, .total, (.reasons[] | .rows, .title)] | join(\" \")' %s",
                    test_file("counts.json", program_out(counts)));
    assert_text(program_out(brief),
                "city 9 9 9 rule 4 (city)\n"
                "customer 2 9 1 rule 1 (customer) 1 foreign key sale_payer_fkey of public.sale\n"
                "sale 2 5 2 rule 2 (customer to sale)\n"
                "unreached 0 1\n");
}

SystemTest(subsets, sample_and_limit_the_same_rows_however_they_are_stored)
{
    sql(SOURCE,
        "CREATE TABLE keyed (id int PRIMARY KEY, v int); INSERT INTO keyed SELECT generate_series(1, 4000);"
        "CREATE TABLE keyless AS SELECT id, '{}'::json FROM keyed; CREATE TABLE few AS TABLE keyless;"
        "CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id);"
        "CREATE TABLE parted_b PARTITION OF parted FOR VALUES FROM (1) TO (3);"
        "CREATE TABLE parted_a PARTITION OF parted DEFAULT; INSERT INTO parted SELECT id FROM keyed");
    const char *rules = "- {table: 'key*', sample: 2.5%}\n- {table: few, limit: 4}\n- {table: 'parted*', limit: 4}";
    copy_with(rules);
    const char *keyed = ids("keyed"), *keyless = ids("keyless"), *few = ids("few");
    cr_assert(labs(text_count(keyed, " ") - 100) < 35 && labs(text_count(keyless, " ") - 100) < 35);
    cr_assert(text_count(few, " ") == 3);
    assert_text(ids("parted"), "1 2 3 4");

    sql(SOURCE,
        "UPDATE keyed SET v = 1 WHERE id %% 2 = 0; UPDATE keyless SET id = id WHERE id %% 2 = 0;"
        "UPDATE few SET id = id WHERE id < 2000");
    copy_with(rules);
    assert_text(text("%s %s %s", ids("keyed"), ids("keyless"), ids("few")), text("%s %s %s", keyed, keyless, few));
}

SystemTest(subsets, compare_keys_as_their_constraints_do)
{
    sql(SOURCE,
        "CREATE EXTENSION citext;"
        "CREATE TABLE padded (id int, k char(4) PRIMARY KEY); INSERT INTO padded VALUES (1, 'a'), (2, 'b');"
        "CREATE TABLE cased (id int, k citext UNIQUE); INSERT INTO cased VALUES (1, 'A'), (2, 'B');"
        "CREATE TABLE sorted (id int, k text COLLATE \"C\" UNIQUE); INSERT INTO sorted VALUES (1, 'a'), (2, 'b');"
        "CREATE TABLE listed (id int, k int[] UNIQUE); INSERT INTO listed VALUES (1, '{1}'), (2, '{1,2}');"
        "CREATE TABLE \"Odd \"\"one\"\"\" (id int, \"p'\" text REFERENCES padded, c citext REFERENCES cased (k),"
        " s text COLLATE \"POSIX\" REFERENCES sorted (k), l int[] REFERENCES listed (k));"
        "INSERT INTO \"Odd \"\"one\"\"\" VALUES (1, 'a ', 'a', 'a', '{1}'), (2, 'b', 'b', 'b', '{1,2}')");
    copy_with("- {table: '\"Odd \"\"one\"\"\"', where: \"c = 'A' -- in any case\"}");
    assert_text(text("%s %s %s %s", ids("padded"), ids("cased"), ids("sorted"), ids("listed")), "1 1 1 1");
}

SystemTest(subsets, follow_a_key_that_only_some_partitions_declare_into_all_of_them)
{
    sql(SOURCE,
        "CREATE TABLE customer (id int PRIMARY KEY); INSERT INTO customer VALUES (1), (2);"
        "CREATE TABLE payment (id int, customer int) PARTITION BY RANGE (id);"
        "CREATE TABLE early PARTITION OF payment (FOREIGN KEY (customer) REFERENCES customer) FOR VALUES FROM (1) TO "
        "(3);"
        "CREATE TABLE late PARTITION OF payment DEFAULT; INSERT INTO payment VALUES (1, 1), (2, 2), (3, 1), (4, 2)");
    copy_with("- {table: customer, limit: 1}\n- {from: customer, to: payment}");
    assert_text(ids("payment"), "1 3");
}

SystemTest(subsets, follow_many_keys_by_index_and_by_scan)
{
    sql(SOURCE,
        "CREATE TABLE part AS SELECT g AS id, g %% 7 AS kind FROM generate_series(1, 30000) g;"
        "CREATE TABLE head AS SELECT g AS id FROM generate_series(1, 40000) g;"
        "CREATE TABLE line AS SELECT g AS id, 1 + g / 2 AS head, 1 + g %% 29989 AS part, (1 + g %% 29989) %% 7 AS kind"
        " FROM generate_series(1, 79000) g;"
        "CREATE TABLE note AS SELECT id, head FROM line; CREATE INDEX ON line (head);"
        "ALTER TABLE part ADD PRIMARY KEY (kind, id); ALTER TABLE head ADD PRIMARY KEY (id);"
        "ALTER TABLE line ADD FOREIGN KEY (head) REFERENCES head, ADD FOREIGN KEY (kind, part) REFERENCES part;"
        "ALTER TABLE note ADD FOREIGN KEY (head) REFERENCES head; ANALYZE");
    copy_with("- {table: head, where: id % 16 = 0}\n- {from: head, to: line}\n- {from: head, to: note}");
    const char *query = "SELECT count(*), sum(id) FROM";
    for (const char **table = (const char *[]){"line", "note", NULL}; *table; table++)
        assert_text(sql_value(TARGET, "%s %s", query, *table),
                    sql_value(SOURCE, "%s %s WHERE head %% 16 = 0", query, *table));
    assert_text(sql_value(TARGET, "%s part", query),
                sql_value(SOURCE, "%s part WHERE id IN (SELECT part FROM line WHERE head %% 16 = 0)", query));
}

SystemTest(subsets, follow_long_chains_without_a_statement_for_each_row)
{
    cluster_use_private(SOURCE, "shared_preload_libraries = pg_stat_statements");
    sql(SOURCE,
        "CREATE TABLE up AS SELECT g AS id, nullif(g - 1, 0) AS next FROM generate_series(1, 70000) g;"
        "ALTER TABLE up ADD PRIMARY KEY (id), ADD FOREIGN KEY (next) REFERENCES up;"
        "CREATE TABLE down AS SELECT * FROM up WHERE id <= 20000; ALTER TABLE down ADD PRIMARY KEY (id);"
        "CREATE EXTENSION pg_stat_statements");
    copy_with("- {table: up, where: id = 60000}\n- {table: down, where: id = 5001}\n"
              "- {from: down, to: down, from_columns: id, to_columns: next}");
    assert_value(TARGET, "60000|60000", "SELECT count(*), max(id) FROM up");
    assert_value(TARGET, "15000|5001", "SELECT count(*), min(id) FROM down");
    cr_assert(
        sql_number(SOURCE, "SELECT sum(calls) BETWEEN 1 AND 2000 FROM pg_stat_statements WHERE query ~ 'tableoid, t'"));
}

SystemTest(subsets, name_the_file_the_rule_and_the_cause_of_a_mistake)
{
    create_shop();
    assert_matches(refusal_of("- table: city\n- {table: customer, where: cty = 1}"),
                   "rules.yaml:3: rule 2 \\(customer\\): .*42703\ndetail: column \"cty\" does not exist");
    assert_contains(refusal_of("- {table: customer, where: id}"), "argument of WHERE must be type boolean");
    assert_contains(refusal_of("- {table: customer, where: 'true); SELECT (1'}"), "syntax error");
    assert_contains(refusal_of("- table: public.custmer"), "Did you mean public.customer?");
    assert_contains(refusal_of("- {from: city, to: sale}"), "no foreign key joins public.city and public.sale");
    assert_matches(refusal_of("- {from: customer, to: sale}"),
                   "both .*sale_buyer_fkey.*sale_payer_fkey.*\n.*from_columns: \\[id].*to_columns: \\[buyer]");
    assert_contains(refusal_of("- {from: city, to: sale, from_columns: id, to_columns: city}"),
                    "public.sale has no column \"city\"");
    assert_contains(refusal_of("- {from: city, to: '*'}"), "to: it matches 4 tables");
}

SystemTest(subsets, tell_a_target_only_the_rule_and_the_sqlstate_of_a_mistake)
{
    create_shop();
    serve_rules("- {table: customer, where: city = 1}");
    sql(SOURCE, "ALTER TABLE customer RENAME city TO town");
    Program *copy = target_run("copy");
    assert_exit(copy, 2);
    assert_matches(program_err(copy), "rule 1 \\(customer\\): .*SQLSTATE 42703");
    assert_lacks(program_err(copy), "city");
    assert_contains(program_err(serve_program()), "column \"city\" does not exist");
    assert_no_lease();
}

static const char MIDWAY_RULES[] = "- {table: halfway, where: id % 10 <> 0}\n- {table: '(finished|waiting)', limit: 5}";

static void assert_halfway_has(const char *condition)
{
    const char *query = "SELECT count(*), md5(string_agg(id || v, '' ORDER BY id)) FROM halfway";
    assert_text(sql_value(TARGET, "%s", query), sql_value(SOURCE, "%s WHERE %s", query, condition));
}

SystemTest(subsets, resume_under_the_same_lease_and_under_a_new_one)
{
    midway_create_tables();
    serve_rules(MIDWAY_RULES);
    midway_copy_and_kill("");
    const char *writer = midway_writer("halfway");
    assert_exit(target_run("copy"), 0);
    cr_assert(text_count(program_err(serve_program()), "taken") == 1);
    assert_text(midway_writer("halfway"), writer);
    assert_halfway_has("id % 10 <> 0");

    database_reset(TARGET);
    midway_copy_and_kill("");
    serve_stop(SIGKILL);
    sql(SOURCE, "UPDATE halfway SET id = CASE id WHEN 20 THEN -1 ELSE -10 END WHERE id IN (20, 21)");
    serve_rules(MIDWAY_RULES);
    assert_exit(target_run("copy"), 0);
    assert_halfway_has("id % 10 <> 0");
}

SystemTest(subsets, end_their_leases_when_a_reload_changes_them)
{
    midway_create_tables();
    serve_rules(MIDWAY_RULES);
    Program *copy = midway_copy("");
    write_rules(text("# The same.\n%s", MIDWAY_RULES));
    assert_lacks(reload(), "ended");
    write_rules("- {table: halfway, where: nonsense}");
    assert_contains(reload(), "could not reload");
    assert_lacks(program_err(serve_program()), "ended");

    write_rules("- {table: halfway, where: id % 2 = 1}");
    assert_contains(reload(), "ended: its export no longer offers all that it did");
    link_resume();
    assert_exit(copy, 0);
    assert_halfway_has("id % 2 = 1");
    assert_text(ids("finished"), "");
}

SystemTest(subsets, need_every_export_to_list_its_clients)
{
    const char *exports = text("tls: %s/source\nexports:\n- {name: part, db: '%s', subset: %s, clients: [staging]}\n"
                               "- {name: whole, db: '%s'}\n",
                               certificates(), database_uri(SOURCE), write_rules("- table: t"), database_uri(SOURCE));
    Program *serve = program_run("longhaul-source serve --config %s", test_file("source.yaml", exports));
    assert_exit(serve, 2);
    assert_contains(program_err(serve), "source.yaml:4: this export does not list its clients");
    serve =
        program_run("longhaul-source serve --config %s --subset %s", test_path("source.yaml"), test_path("rules.yaml"));
    assert_exit(serve, 2);
    assert_contains(program_err(serve), "cannot be combined with --subset");
}

SystemTest(subsets, keep_their_lease_alive_while_rows_are_chosen)
{
    create_shop();
    sql(SOURCE,
        "CREATE FUNCTION slow() RETURNS bool STABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN true; END'");
    serve_start(text("--lease-timeout 1s --subset %s", write_rules("- {table: unreached, where: (SELECT slow())}")));
    assert_exit(target_run("check"), 0);
    assert_lacks(program_err(serve_program()), "--lease-timeout");
}

SystemTest(subsets, take_no_rows_from_children_that_are_withheld_or_foreign)
{
    sql_file(SOURCE, "cases/foreign-tables.sql");
    sql(SOURCE,
        "CREATE TABLE c (id int PRIMARY KEY); INSERT INTO c VALUES (1), (2);"
        "CREATE TABLE event (id int, c int REFERENCES c); INSERT INTO event VALUES (1, 2), (2, 2), (3, 1);"
        "CREATE TABLE event_old () INHERITS (event); INSERT INTO event_old VALUES (4, 1), (5, 1)");
    const char *rules = write_rules("- {table: c, where: id = 1}\n- {from: c, to: event}\n- {table: memo, limit: 3}\n"
                                    "- {table: ledger, where: ledger.total = 50}\n"
                                    "- {from: c, to: ledger, from_columns: id, to_columns: total}");
    serve_start(text(
        "--config %s",
        test_file("source.yaml",
                  text("listen: 127.0.0.1:%d\ntls: %s/source\nexports: [{db: '%s', exclude: [event_old], subset: %s}]",
                       serve_port(), certificates(), database_uri(SOURCE), rules))));
    assert_exit(target_run("copy"), 0);
    assert_text(ids("event"), "3");
    assert_value(TARGET, "51|kept here", "SELECT sum(total), (TABLE ONLY memo) FROM ledger_recent");
}

SystemTest(subsets, bring_the_extensions_that_their_functions_call)
{
    sql(SOURCE,
        "CREATE EXTENSION pgcrypto; CREATE EXTENSION citext; CREATE TABLE t (v bytea);"
        "CREATE FUNCTION seal() RETURNS trigger LANGUAGE plpgsql AS"
        " $$ BEGIN NEW.v = public.digest(NEW.v, 'sha1'); RETURN NEW; END $$;"
        "CREATE TRIGGER seal BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION seal()");
    copy_with("- table: t");
    assert_value(TARGET, "20", "INSERT INTO t VALUES ('x') RETURNING length(v)");
    assert_value(TARGET, "0", "SELECT count(*) FROM pg_extension WHERE extname = 'citext'");
}

SystemTest(subsets, lock_what_a_mask_may_read_and_notice_a_replaced_function)
{
    midway_create_tables();
    const char *define = "CREATE OR REPLACE FUNCTION tag() RETURNS text STABLE LANGUAGE sql AS";
    sql(SOURCE, "CREATE TABLE fake AS SELECT 'old' AS v; %s 'TABLE public.fake'", define);
    const char *masks = test_file("m.yaml", "masks: [{table: '*.*', set: [{column: v, to: tag() || v}], keep: all}]");
    serve_start(
        text("--config %s",
             test_file("source.yaml",
                       text("listen: 127.0.0.1:%d\ntls: %s/source\nexports: [{db: '%s', exclude: [fake], subset: %s}]",
                            serve_port(), certificates(), database_uri(SOURCE), masks))));
    Program *copy = midway_copy("");
    cr_assert(
        sql_number(SOURCE,
                   "SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE datname = current_database()"
                   " AND relation = 'fake'::regclass AND query !~ 'COPY'")
        > 0);
    sql(SOURCE, "%s $$ SELECT 'new' $$", define);
    link_resume();
    assert_exit(copy, 0);
    assert_value(TARGET, "new",
                 "SELECT DISTINCT left(v, 3) FROM (TABLE finished UNION TABLE halfway UNION TABLE waiting) t");
}
