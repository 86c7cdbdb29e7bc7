/*
 * All that a system test includes.
 *
 *     SystemTest(copy, brings_rows)
 *     {
 *         sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 10) AS id");
 *         assert_exit(target_run("copy --jobs %d", 2), 0);
 *         assert_value(TARGET, "10", "SELECT count(*) FROM t");
 *         assert_same();
 *     }
 *
 * Each test is a process of its own, with a folder of its own and a fresh database on either side. Databases,
 * certificates and the source agent appear when they are first needed. A function that cannot do its job fails
 * the test. Nothing needs freeing or stopping: it all ends with the test. When a test fails, the commands that it
 * ran are shown with the end of their output. Only the test's own thread may call the harness.
 */
#pragma once

#include "tests/system/harness/agents.h"
#include "tests/system/harness/cluster.h"
#include "tests/system/harness/database.h"
#include "tests/system/harness/link.h"
#include "tests/system/harness/port.h"
#include "tests/system/harness/program.h"
#include "tests/system/harness/test.h"
#include "tests/system/harness/text.h"
#include "tests/system/harness/tripwire.h"
