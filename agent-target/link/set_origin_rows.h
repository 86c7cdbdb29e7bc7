/* The calls that read rows, answered from a set file. Batches have the size that they were stored with. */
#pragma once

#include "agent-target/link/set_origin_read.h"

typedef bool SetRowsHandler(const SetCall *call, const void *request, GError **error);

SetRowsHandler set_rows_get, set_rows_get_digests, set_rows_get_sketch, set_rows_list_large_objects;
