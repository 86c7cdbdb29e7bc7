/* How many rows a subset has of each table, and why: a copy of one moment, which belongs to whoever asked for it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A row counts for the first rule or foreign key that brought it, so a table's reasons add up to its `chosen`. */
typedef struct {
    int rule;    /* Its number in the file. 0 for a foreign key, and where the file has no rules. */
    char *title; /* "rule 1 (public.customer)", "foreign key invoice_customer_fkey of public.invoice" or "no rules". */
    uint64_t rows;
} ReasonCount;

typedef struct {
    char *schema, *name;
    uint64_t chosen, total;
    bool whole;      /* Every row is chosen, so `chosen` is `total`. */
    bool estimated;  /* `total` is the planner's guess, since the table has not been counted yet. */
    GArray *reasons; /* Of ReasonCount, in the order in which they first brought rows. */
} TableCount;

typedef struct {
    GArray *tables;     /* Of TableCount, by schema and name: every table that can hold rows, so partitions too. */
    bool complete;      /* False while rows are being chosen, and after that was stopped. */
    bool continued;     /* It went on from the rows of the rules before. */
    int64_t elapsed_ms; /* Of the latest choosing, so far. */
} SubsetCounts;

SubsetCounts *subset_counts_new(void);
void subset_counts_free(SubsetCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SubsetCounts, subset_counts_free)

/* Adds a table without rows. The pointer holds until the next is added. */
TableCount *subset_counts_add(SubsetCounts *counts, const char *schema, const char *name);
