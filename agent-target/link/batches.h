/* Get's responses, put back together into batches and checked. */
#pragma once

#include "agent-target/link/source.h"
#include "common/codec/codec.h"

/* A request for as many packed batches as there are. The caller adds the reads. */
WireGetRequest *batches_request(const Link *link, const char *lease, uint32_t fetch_count);

/*
 * Takes over `response`. Sets `*whole` to the response that ends a batch, with all of the batch's data, or to NULL
 * while `pieces` holds only a part. `pieces` must be emptied when a call is made again.
 */
MUST_CHECK bool batches_assemble(GString **pieces, WireGetResponse *response, WireGetResponse **whole, GError **error);

/* Replaces `batch` with the rows of a whole response, and fails unless they have the digest that the source gave. */
MUST_CHECK bool batches_unpack(Decoder *decoder, const WireGetResponse *whole, Batch *batch, GError **error);

/* The batches of one read, or of several in turn, over as many calls as that takes. */
typedef struct {
    GString *pieces;
    Decoder *decoder;
    Batch *batch;   /* The latest. */
    Rowid position; /* Of its last row. */
    uint32_t read;  /* Its place in the current call. */
    bool ended, called, progressed;
} BatchStream;

BatchStream batches_stream(void);
void batches_stream_clear(BatchStream *stream);

/* For a LinkCall's `request`: one that goes on with `read`, which it takes over, where the stream is. */
WireGetRequest *batches_resume(BatchStream *stream, const Source *source, uint32_t fetch_count, WireRead *read);

/* For its `receive`: sets `*whole`, and the stream's batch, if the response ends a batch. */
MUST_CHECK bool batches_receive(BatchStream *stream, WireGetResponse *response, WireGetResponse **whole,
                                GError **error);

/* Goes on to the read that follows the one that has ended. */
void batches_next_read(BatchStream *stream);

/* Makes the call again and again, until its `request` gives NULL. */
MUST_CHECK bool batches_drain(BatchStream *stream, Source *source, size_t lane, const LinkCall *call, const Stop *stop,
                              GError **error);
