/* What the readers of a set file rely on in its manifest. */
#pragma once

#include "common/setfile/format.h"

/* Whether its parts are there and fit each other. */
bool manifest_is_sound(const WireManifest *manifest);

/* All chunks by their offsets. NULL unless they fill the file from its header to `end`, so that no byte is unchecked.
 */
GPtrArray *manifest_chunks(const WireManifest *manifest, uint64_t end);

uint64_t manifest_table_rows(const WireStoredTable *table);
uint64_t manifest_table_bytes(const WireStoredTable *table);
