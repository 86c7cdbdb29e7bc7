/* The large objects of a catalog. A restricted export has only those that its rows refer to. */
#pragma once

#include "agent-source/catalog.h"

/* Adds their table, unless tables were chosen that cannot refer to any. A subset begins without objects. */
MUST_CHECK bool catalog_objects_add(Catalog *catalog, Session *session, Snapshot *snapshot, GError **error);

/* Serves those that the chosen rows refer to once they are masked. On failure nothing has changed. */
MUST_CHECK bool catalog_objects_choose(Catalog *catalog, const Inquiry *inquiry, const Choice *choice, GError **error);

/* A query of `template` on the large objects that are served, which it calls {objects}. */
char *catalog_objects_query(const Catalog *catalog, const char *template);
