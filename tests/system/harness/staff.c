#include "tests/system/harness/staff.h"

#include "tests/system/harness/harness.h"

static const char ROWS[] = "SELECT 'team', t::text FROM team t UNION ALL SELECT 'person', p::text FROM person p "
                           "UNION ALL SELECT 'shift', s::text FROM shift s ORDER BY 1, 2";

static const char *schema_before;

static void run_schema(Side side, const char *name)
{
    sql(side, "%s", text_of_file(text("%s/tests/system/schemas/%s", PROJECT_DIR, name)));
}

void staff_reset_target(void)
{
    database_reset(TARGET);
    run_schema(TARGET, "staff.sql");
    run_schema(TARGET, "staff-guards.sql");
}

/* Person 3's team does not exist, which only a key that is NOT VALID allows. */
void staff_create(void)
{
    run_schema(SOURCE, "staff.sql");
    sql(SOURCE,
        "INSERT INTO team VALUES (1, 2, 'red'), (2, 1, 'blue');"
        "INSERT INTO person VALUES (1, 2, 3, 'Ann'), (2, 1, 1, 'Bo'), (3, 88, NULL, 'Cy');"
        "INSERT INTO shift VALUES (1, 3), (2, 2), (3, 1)");
    role_create(TARGET, "staff_owner", "LOGIN");
    target_use_role("staff_owner");
    staff_reset_target();
    schema_before = database_schema(TARGET);
}

void staff_assert_guards_intact(void)
{
    assert_text(database_schema(TARGET), schema_before);
    assert_value(TARGET, "f|1", "SELECT is_called, (TABLE badge) FROM firings");
}

void staff_assert_reloaded(void)
{
    assert_value(TARGET, sql_value(SOURCE, "%s", ROWS), "%s", ROWS);
    staff_assert_guards_intact();
}
