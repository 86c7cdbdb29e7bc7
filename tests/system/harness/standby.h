/* A hot standby of the source. */
#pragma once

/*
 * Copies the source's server, which must be private, and starts the copy as its standby with `options` such as
 * "-c hot_standby_feedback=on". Returns the URI of the test's database there.
 */
const char *standby_start(const char *options);

/* What sql_value would return there. */
char *standby_value(const char *statement);

/* Waits until it has replayed all that the source has done so far. */
void standby_catch_up(void);

/* Its server's log. */
char *standby_log(void);
