/* Each file of cases/ is a small database of a kind that breaks copying tools. */
#include "tests/system/harness/harness.h"

static void assert_case_copies(const char *file)
{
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
