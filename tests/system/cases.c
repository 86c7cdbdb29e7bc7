/* Each file of cases/ is a small database of a kind that breaks copying tools. */
#include "tests/system/harness/harness.h"

/* A case may begin with "-- Needs PostgreSQL 18." */
static void skip_on_an_older_server(const char *file)
{
    const char *script = text_of_file(text("%s/tests/system/cases/%s", PROJECT_DIR, file));
    const char *version = text_capture(script, "\\A(?:-- Needs PostgreSQL )?(\\d*)");
    if (*version && sql_number(SOURCE, "SELECT current_setting('server_version_num')::int / 10000 < %s", version))
        cr_skip_test("it needs PostgreSQL %s", version);
}

static void assert_case_copies(const char *file)
{
    skip_on_an_older_server(file);
    for (Side side = SOURCE; side <= TARGET; side++) {
        role_create(side, "lobj_owner", "");
        role_create(side, "regtypes_keeper", "");
        role_create(side, "rls_owner", "LOGIN");
    }
    sql_file(SOURCE, text("cases/%s", file));

    assert_exit(target_run("copy"), 0);
    assert_same();
}

#define CASE(name, file)                                                                                               \
    SystemTest(cases, name)                                                                                            \
    {                                                                                                                  \
        assert_case_copies(file);                                                                                      \
    }

#include "case_list.h"
