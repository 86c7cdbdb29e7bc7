/* Get's responses, put back together into batches and checked. */
#pragma once

#include "agent-target/link/source.h"
#include "common/codec/codec.h"

/* A request for as many packed batches as there are. The caller adds the reads. */
WireGetRequest *batches_request(const Source *source, uint32_t fetch_count);

/*
 * Takes over `response`. Sets `*whole` to the response that ends a batch, with all of the batch's data, or to NULL
 * while `pieces` holds only a part. `pieces` must be emptied when a call is made again.
 */
MUST_CHECK bool batches_assemble(GString **pieces, WireGetResponse *response, WireGetResponse **whole, GError **error);

/* Replaces `batch` with the rows of a whole response, and fails unless they have the digest that the source gave. */
MUST_CHECK bool batches_unpack(Decoder *decoder, const WireGetResponse *whole, Batch *batch, GError **error);
