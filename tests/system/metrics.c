/* Both agents' metrics, and the alert rules that read them. */
#include <unistd.h>

#include "tests/system/harness/harness.h"

#define ALERTS PROJECT_DIR "/deploy/alerts.yml"

static char *metrics_address(Program *agent)
{
    program_wait_for(agent, "^serving metrics on .*\n");
    return text_capture(program_err(agent), "^serving metrics on (127.0.0.1:[1-9]\\d*)$");
}

static char *fetch(const char *flags, const char *address, const char *path)
{
    Program *curl = program_run("curl --disable --silent --noproxy '*' %s http://%s%s", flags, address, path);
    assert_exit(curl, 0);
    return program_out(curl);
}

static char *await_page(const char *address, const char *pattern)
{
    char *page = NULL;
    wait_until(text_count(page = fetch("", address, "/metrics"), pattern) > 0);
    return page;
}

static void assert_promtool_accepts(const char *name, const char *page)
{
    assert_exit(program_run("sh -c 'promtool check metrics <%s'", test_file(name, page)), 0);
}

static void assert_names_are_on(const char *file, const char *pages)
{
    GRegex *name = g_regex_new("longhaul_(source|target)_\\w+", 0, 0, NULL);
    GMatchInfo *match = NULL;
    cr_assert(g_regex_match(name, text_of_file(file), 0, &match));
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        assert_contains(pages, text("# TYPE %s ", g_match_info_fetch(match, 0)));
}

SystemTest(metrics, follow_a_copy_on_both_sides)
{
    sql(SOURCE, "CREATE TABLE \"b\"\"i\\g\n\" AS SELECT id, md5(id::text) FROM generate_series(1, 150000) AS id");
    sql(TARGET, "CREATE TABLE \"b\"\"i\\g\n\" (id int CHECK (id > 2), md5 text)");
    char *source = metrics_address(serve_start("--metrics 127.0.0.1:0"));
    link_pause_after(2100000);
    Program *copy = target_start("copy --jobs 1 --metrics 127.0.0.1:0 --limit-rate 100MB");
    char *target = metrics_address(copy);

    await_page(target, "^longhaul_target_lease_age_seconds [1-9]");
    char *target_page = await_page(target, "^longhaul_target_loaded_rows_total [1-9]");
    assert_contains(target_page, "\nlonghaul_target_table_errors{table=\"public.b\\\"i\\\\g\\n\"} 2\n");
    assert_contains(target_page, "\nlonghaul_target_tables{state=\"loading\"} 1\n");
    assert_contains(target_page, "\nlonghaul_target_stage{stage=\"copying rows\"} 1\n");
    assert_contains(target_page, "\nlonghaul_target_rate_limit_bytes_per_second 100000000\n");
    assert_contains(target_page, "\nlonghaul_target_link_down 0\n");
    assert_matches(target_page, "^longhaul_target_wire_bytes_total [1-9]");
    assert_promtool_accepts("target", target_page);

    char *source_page = await_page(source, "^longhaul_source_rows_total\\{.*\\} [1-9]");
    assert_contains(source_page, text("\nlonghaul_source_leases{export=\"%s\"} 1\n", database_name()));
    assert_promtool_accepts("source", source_page);

    char *pages = g_strconcat(source_page, target_page, NULL);
    assert_names_are_on(ALERTS, pages);
    assert_names_are_on(PROJECT_DIR "/docs/monitoring.md", pages);

    serve_stop(SIGKILL);
    link_reset();
    await_page(target, "^longhaul_target_link_down 1$");
    wait_until(strstr(program_out(target_run("status")), "down, and being tried again"));
}

SystemTest(metrics, give_series_to_the_hundred_tables_that_matter)
{
    sql(SOURCE,
        "DO $$BEGIN FOR i IN 1..110 LOOP EXECUTE format('CREATE TABLE t%%s (id int)', i); END LOOP; END$$;"
        "CREATE TABLE zz AS SELECT md5(id::text) FROM generate_series(1, 20000) AS id");
    link_pause_after(200000);
    char *target = metrics_address(target_start("copy --metrics 127.0.0.1:0"));
    char *page = await_page(target, "^longhaul_target_table_rows\\{table=\"public.zz\"");
    cr_assert_eq(text_count(page, "^longhaul_target_table_rows\\{"), 100);
}

SystemTest(metrics, are_all_that_is_served)
{
    char *source = metrics_address(serve_start("--metrics 127.0.0.1:0"));
    assert_matches(fetch("--include", source, "/"), "\\AHTTP/1.1 404");
    assert_matches(fetch("--include --request POST", source, "/metrics"), "\\AHTTP/1.1 405");
    assert_matches(fetch("--head", source, "/metrics"), "^Content-Type: text/plain; version=0.0.4");
}

SystemTest(metrics, refuse_an_address_in_use_before_any_change)
{
    int port = port_reserve();
    int listener = port_listen(port);
    Program *copy = target_run("copy --metrics 127.0.0.1:%d", port);
    assert_exit(copy, 2);
    assert_contains(program_err(copy), text("could not serve metrics on 127.0.0.1:%d: Address already in use", port));
    assert_value(TARGET, "", "SELECT to_regnamespace('longhaul')");
    close(listener);
}

SystemTest(metrics, alert_of_a_stall_only_while_rows_should_flow)
{
    assert_exit(program_run("promtool check rules --lint-fatal '" ALERTS "'"), 0);
    assert_exit(program_run("promtool test rules '" PROJECT_DIR "/tests/system/alerts.yml'"), 0);
}
