#include "tests/system/harness/loads.h"

#include "tests/system/harness/traces.h"

char *loads_file(const char *const *entries)
{
    GString *yaml = g_string_new("name: test\nloads:\n");
    for (; *entries; entries++)
        g_string_append_printf(yaml, "  - {%s}\n", *entries);
    return text("--load-config %s", test_file("loads.yaml", yaml->str));
}

char *loads_log(void)
{
    return text_of_file(test_path("logs/longhaul.log"));
}

void loads_assert_refused(const char *command, const char *pattern)
{
    const char *before = traces_in_database(TARGET);
    Program *refused = target_run("%s", command);
    assert_exit(refused, 2);
    assert_matches(program_err(refused), pattern);
    assert_text(traces_in_database(TARGET), before);
}
