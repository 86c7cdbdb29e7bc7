/*
 * A target in use, for a reload with --truncate: the tables of schemas/staff.sql, filled, with the foreign keys,
 * triggers and row security of schemas/staff-guards.sql. longhaul-target logs in as a role that only owns them.
 */
#pragma once

/* Creates both sides. */
void staff_create(void);

/* Drops the target's database, and makes it again as staff_create left it. */
void staff_reset_target(void);

/* Checks that the target's schema is as it was made, that no trigger has fired, and that badge has kept its row. */
void staff_assert_guards_intact(void);

/* The same, and that the rows are the source's. */
void staff_assert_reloaded(void);
