/*
 * The link between the agents, under the test's control. The commands of longhaul-target that start after the
 * first call of any function here go through it.
 *
 *     link_pause_after(500000);
 *     Program *copy = target_start("copy");
 *     link_wait_paused();
 *     link_reset();
 *     link_resume();
 *     assert_exit(copy, 0);
 *
 * Rows are compressed, so a table meant to outlast a pause needs values that are not, such as md5(id::text).
 */
#pragma once

#include <stdint.h>

/*
 * Lets so many more bytes reach the target over all connections together, and then holds the rest back. A first
 * copy's rows may overtake its schema, so a connection that has carried little is spared.
 */
void link_pause_after(uint64_t bytes);

/* Where rows have passed, it also waits until the target has recorded its run. */
void link_wait_paused(void);

/* Lets nothing pass in either direction, not even that a connection was closed. New ones get no answer. */
void link_black_hole(void);

/* Ends a pause or a black hole. What was held back arrives. */
void link_resume(void);

/* Resets every open connection. What was held back is lost, and a pause or a black hole goes on. */
void link_reset(void);

/* Limits the rate towards the target. 0 lifts the limit. */
void link_throttle(uint64_t bytes_per_second);

/* The same for the first connection that carries rows, and how much that one has carried towards the target. */
void link_slow_one(uint64_t bytes_per_second);
uint64_t link_slowed_bytes(void);

/* The bytes that have passed so far, in both directions. */
uint64_t link_bytes(void);

/* For the harness: where the link listens, or 0 if the test does not use it. */
int link_port(void);
