#include "tests/system/harness/midway.h"

#include "tests/system/harness/harness.h"

/* A row of halfway cannot be packed into less than 16 bytes. */
enum {
    PAUSE_BYTES = MIDWAY_ROWS * 16 * 3 / 4
};

static void create_tables(Side side, const char *kind)
{
    sql(side,
        "CREATE %s finished (id int PRIMARY KEY, v text); CREATE %s halfway (id int PRIMARY KEY, v text);"
        "CREATE %s waiting (id int PRIMARY KEY, v text)",
        kind, kind, kind);
}

void midway_create_tables(void)
{
    create_tables(SOURCE, "TABLE");
    sql(SOURCE,
        "INSERT INTO finished SELECT g, repeat('x', 1000) FROM generate_series(1, 2000) g;"
        "INSERT INTO halfway SELECT g, md5(g::text) FROM generate_series(1, %d) g;"
        "INSERT INTO waiting SELECT g, 'w' FROM generate_series(1, 10) g",
        MIDWAY_ROWS);
}

void midway_create_target_tables(const char *kind)
{
    create_tables(TARGET, kind);
}

/* One job takes the tables by their size on disk, the largest first. */
Program *midway_copy(const char *flags)
{
    link_pause_after(PAUSE_BYTES);
    Program *copy = target_start("copy --jobs 1 %s", flags);
    link_wait_paused();
    wait_until(sql_number(TARGET, "SELECT to_regclass('halfway') IS NOT NULL"));
    wait_until(sql_number(TARGET, "SELECT count(*) > %d FROM halfway", MIDWAY_ROWS / 2));
    return copy;
}

void midway_copy_and_kill(const char *flags)
{
    require(program_stop(midway_copy(flags), SIGKILL) == KILLED_BY(SIGKILL), "the copy ended by itself");
    link_reset();
    link_resume();
}

char *midway_writer(const char *table)
{
    return sql_value(TARGET, "SELECT xmin FROM %s ORDER BY ctid LIMIT 1", table);
}
