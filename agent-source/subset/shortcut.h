/*
 * Every pair of rows that a link joins, held in memory. A chain of rows that refer to each other takes a statement for
 * each step, so a long one is quicker to follow here.
 */
#pragma once

#include "agent-source/subset/search.h"

typedef struct Shortcut Shortcut;

/* Whether a link on which that many statements have taken that long is worth reading whole, and small enough. */
bool shortcut_would_pay(const Link *link, uint64_t statements, int64_t spent_us);

/* Leaves `*shortcut` NULL if there are too many pairs. */
MUST_CHECK bool shortcut_read(const Inquiry *inquiry, const Link *link, Shortcut **shortcut, GError **error);
void shortcut_free(Shortcut *shortcut);

/* Does what search_link does. No set in `starts` is NULL. */
void shortcut_follow(const Shortcut *shortcut, GHashTable *starts, Finder finder);
