/* Works out where and how each table of the catalog is loaded. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/*
 * Gives the run a table for each of the catalog's, with its destination, columns and format. One that is new, or
 * whose columns or format are not those that the ledger has, is marked `restart`. A destination that exists is
 * matched by column name, and is a problem if a value could be lost or changed. One that this role may not write
 * to is a problem too, and its table is given up.
 */
MUST_CHECK bool destinations_resolve(Session *session, Run *run, const WireCatalog *catalog, GPtrArray *problems,
                                     GError **error);
