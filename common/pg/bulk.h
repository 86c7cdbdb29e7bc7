/* Many rows as the parameters of one statement: an array for each column, which the statement unnests. */
#pragma once

#include "common/pg/session.h"

typedef struct Bulk Bulk;

Bulk *bulk_new(int columns);
void bulk_free(Bulk *bulk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bulk, bulk_free)

/* Copies a row of text values. */
void bulk_add(Bulk *bulk, Parameters row);
size_t bulk_count(const Bulk *bulk);

/* Valid until the bulk changes. */
Parameters bulk_parameters(Bulk *bulk);
