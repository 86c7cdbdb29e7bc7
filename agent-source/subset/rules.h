/* A subset's file: which rows to choose, and how to mask them. Nothing here knows the database. */
#pragma once

#include "common/base/error.h"

/* Either `table` is set, or `from` and `to` are. */
typedef struct {
    char *place; /* FILE:LINE */
    int number;  /* From 1, in the order of the file. */
    char *title; /* For people, such as "rule 2 (public.customer to public.invoice)". It quotes no SQL. */
    bool enabled;
    char *meaning; /* Equal for two rules that choose the same, wherever they stand and whether or not enabled. */

    char *table, *where; /* `where` may be NULL. */
    double sample;       /* Percent. 100 if it is not given. */
    int64_t limit;       /* -1 if it is not given. */

    char *from, *to;
    GStrv from_columns, to_columns; /* Equally long. Empty to go by the foreign key. */
} Rule;

typedef struct {
    char *place, *column, *to;
} ColumnMask;

/* An entry of `masks`. */
typedef struct {
    char *place, *table;
    GPtrArray *set; /* Of ColumnMask. */
    GStrv keep;
    bool keep_all;
} MaskEntry;

/* NULL if the column is not under `set`. */
const ColumnMask *mask_entry_find(const MaskEntry *entry, const char *column);

/* Whether it names the column, under `set` or `keep`. */
bool mask_entry_lists(const MaskEntry *entry, const char *column);

/* It never changes, and any thread may hold a reference. */
typedef struct {
    char *path;
    char *out_dir;       /* As it is written, or NULL. */
    GPtrArray *rules;    /* Of Rule. With none every row is chosen, but none is if all are disabled. */
    GPtrArray *masks;    /* Of MaskEntry. */
    GHashTable *enabled; /* The first enabled rule of each meaning. */
} SubsetRules;

/* Refuses a file with a mistake, and gives its line. */
MUST_CHECK SubsetRules *subset_rules_load(const char *path, GError **error);
SubsetRules *subset_rules_ref(SubsetRules *rules);
void subset_rules_unref(SubsetRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SubsetRules, subset_rules_unref)

/*
 * NULL if `now` chooses all that `before` did, because rules were only added or enabled. Otherwise says why not, as in
 * "rule 2 (public.genre) was disabled; rule 3 (public.album) was edited".
 */
char *subset_rules_withdrawn(const SubsetRules *before, const SubsetRules *now);

/* Whether both choose the same rows and mask them alike. */
bool subset_rules_equal(const SubsetRules *first, const SubsetRules *second);

/* The enabled rule that means the same as `rule`, or NULL. */
const Rule *subset_rules_find(const SubsetRules *rules, const Rule *rule);
