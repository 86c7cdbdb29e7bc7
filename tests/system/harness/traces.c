#include "tests/system/harness/traces.h"

#include "tests/system/harness/harness.h"

char *traces_in_database(Side side)
{
    Program *dump = program_run("pg_dump -E UTF8 %s", database_uri(side));
    assert_exit(dump, 0);
    /* Each dump has another random key on these lines. */
    g_autoptr(GRegex) key = g_regex_new("^\\\\(un)?restrict .*", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(key, program_out(dump), -1, 0, "", 0, NULL);
}

char *traces_in_logs(void)
{
    GString *all = g_string_new(NULL);
    g_autoptr(GDir) folder = g_dir_open(test_path("logs"), 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_string_append_printf(all, "%s:\n%s", name, text_of_file(test_path(text("logs/%s", name))));
    return g_string_free(all, false);
}

char *traces_in_manifest(void)
{
    char *script = test_file("manifest.sh",
                             "offset=$(tail -c 32 $1 | od -An -N8 -tu8 --endian=little)\n"
                             "tail -c +$((offset + 1)) $1 | head -c -32 | zstd -d |\n"
                             "    protoc -I $2/proto --decode longhaul.v1.Manifest setfile.proto\n");
    Program *decode = program_run("bash -eo pipefail %s %s " PROJECT_DIR, script, set_file());
    assert_exit(decode, 0);
    assert_contains(program_out(decode), "schema_without_owners");
    return program_out(decode);
}

char *traces_of_program(Program *program)
{
    program_wait(program);
    return text("%s%s", program_out(program), program_err(program));
}

void assert_no_lease(void)
{
    const char *log = program_err(serve_program());
    cr_assert(text_count(log, "lease \\w+ on .* taken") == text_count(log, "lease \\w+ ended"), "a lease is left:\n%s",
              log);
    wait_until(!sql_number(SOURCE,
                           "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                           " AND backend_type = 'client backend' AND pid <> pg_backend_pid()"));
}
