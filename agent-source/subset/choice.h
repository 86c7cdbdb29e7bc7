/* The rows that one version of a subset's file chooses. */
#pragma once

#include <pthread.h>

#include "agent-source/subset/portion.h"

typedef struct {
    const Graph *graph;
    SubsetRules *rules;
    GPtrArray *masks;      /* What masks_assign gave. */
    Portion *portions;     /* One for each node. */
    pthread_mutex_t mutex; /* For other threads to read each portion's `whole` and `reasons` while rows are added. */
} Choice;

/* Takes over `masks`. It begins with the rows of `earlier`, which may be NULL, and whose rules must all still hold. */
Choice *choice_new(const Graph *graph, SubsetRules *rules, GPtrArray *masks, const Choice *earlier);
void choice_free(Choice *choice);

static inline Portion *choice_portion(const Choice *choice, const Node *node)
{
    return &choice->portions[node->index];
}

/* Each returns whether it added anything. */
bool choice_add_row(Choice *choice, const Node *node, Rowid rowid, Reason reason);
bool choice_add_table(Choice *choice, const Node *node, Reason reason);
