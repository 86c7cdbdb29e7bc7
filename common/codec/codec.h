/*
 * Packs batches for the wire: laid out by column, encoded by type, then compressed. A decoder gives back the
 * same rowids and the same bytes. State carries from one batch to the next, so a decoder must see every batch of
 * an encoder in order. The bytes describe themselves, and an encoder's first batch resets the decoder. Encoding
 * and decoding each need up to 1 MB of stack.
 */
#pragma once

#include "common/codec/batch.h"

enum {
    CODEC_MIN_EFFORT = 0, /* For a link that is faster than the processor. */
    CODEC_DEFAULT_EFFORT = 2,
    CODEC_MAX_EFFORT = 4, /* For a slow link and an idle processor. */
};

typedef struct Encoder Encoder;

Encoder *encoder_new(void);
void encoder_free(Encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_free)

/*
 * Says that the following batches come from another table. `types` holds each column's type OID, with domains
 * resolved. They are hints: a value that does not look like its type still comes through. This is cheap, since
 * one encoder may serve hundreds of tiny tables.
 */
void encoder_start_table(Encoder *encoder, const uint32_t *types, size_t column_count);

/* Makes the next batch one that a decoder can take without any before it. */
void encoder_restart(Encoder *encoder);

/* Sets how hard the following batches are compressed. It may change between any two, but zstd then forgets its text. */
void encoder_set_effort(Encoder *encoder, int effort);

/*
 * Replaces `packed` with the batch, which has at least one row. Fails if a row does not have the table's columns, or
 * if the rowids do not ascend. The batch's bytes may move.
 */
MUST_CHECK bool encoder_encode(Encoder *encoder, const Batch *batch, GString *packed, GError **error);

typedef struct Decoder Decoder;

Decoder *decoder_new(void);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/*
 * Replaces the rows and format of `batch`. Any bytes are safe: those that are no batch within the limits of
 * batch.h fail with ERROR_MALFORMED.
 */
MUST_CHECK bool decoder_decode(Decoder *decoder, const uint8_t *packed, size_t size, Batch *batch, GError **error);
