/*
 * The three streams that a slice of a batch is written to, and all use of zstd.
 *
 * `head` takes parameters and short lists, and `text` takes strings. Both go through one zstd frame that lasts from
 * batch to batch. `raw` takes what that would not shrink: packed bits, noise, and symbols that have their own frame.
 */
#pragma once

#include <zstd.h>

#include "common/codec/wire.h"

/* A batch is coded in slices, so that the memory needed does not depend on its shape. */
enum {
    SLICE_MAX_ROWS = 4096, /* This also bounds every list of values, integers or flags. */
    SLICE_MAX_VALUES = 128 << 10,
    SLICE_MAX_BYTES = 1 << 20,
    /* Fewer symbols than this take a byte each, since zstd would not code them. */
    STREAM_MIN_SYMBOLS = 64,
    /* A value may be put together from a part that was itself padded. */
    READER_ROOM_BYTES = 2 * SLICE_MAX_BYTES,
};

typedef struct {
    GString *head, *text, *raw;
    GArray *cuts; /* The offsets in `text` where its character changes, so that a new zstd block pays. */
    ZSTD_CCtx *history, *symbols, *trial;
    bool hasty; /* Lists are packed in the quickest way, not the smallest. */
} Writer;

Writer *writer_new(void);
void writer_free(Writer *writer);

/* Begins a new frame, which refers to nothing earlier. The reader must be restarted at the same point. */
void writer_restart(Writer *writer, int effort);

/* Empties the streams. */
void writer_clear(Writer *writer);

void writer_put_bits(Writer *writer, Span bits);

/* Writes up to SLICE_MAX_ROWS bytes that share one distribution. */
void writer_put_symbols(Writer *writer, Span symbols);

/* Ends a piece of text: what was appended to `text` since it was `start` bytes long. */
void writer_end_text(Writer *writer, size_t start);

/* A quick guess at the bytes that the streams would take on the wire so far. */
size_t writer_guess_size(const Writer *writer);

/* Roughly the bytes that `text` would take on the wire, without the help of earlier slices. */
size_t writer_measure_text(Writer *writer);

/* Appends the streams to `packed`, and empties them. */
void writer_finish(Writer *writer, GString *packed);

/* Appends bytes of any size to `packed`, bypassing the streams. */
void writer_pass(Writer *writer, Span bytes, GString *packed);

typedef struct {
    Span head, text, raw;
    GString *expanded; /* Holds the three streams. */
    uint8_t *room;     /* For values that have to be put together. */
    size_t room_used;
    size_t kept; /* The bytes that this slice has added to dictionaries, and one more for each value. */
    ZSTD_DCtx *history, *symbols;
    bool in_frame;
} Reader;

Reader *reader_new(void);
void reader_free(Reader *reader);
void reader_restart(Reader *reader);

/* Takes a slice's streams from `packed`. Everything that was read from the slice before becomes invalid. */
MUST_CHECK bool reader_start(Reader *reader, Span *packed);

/* Whether the streams were read to their ends. */
bool reader_finished(const Reader *reader);

MUST_CHECK bool reader_take_bits(Reader *reader, size_t size, Span *bits);
MUST_CHECK bool reader_take_symbols(Reader *reader, uint8_t *symbols, size_t count);
MUST_CHECK bool reader_take_text(Reader *reader, Span *text);

/* The next `size` bytes of room, right after those given last, or NULL when a slice cannot be that large. */
static inline uint8_t *reader_room(Reader *reader, size_t size)
{
    if (size > READER_ROOM_BYTES - reader->room_used)
        return NULL;
    reader->room_used += size;
    return reader->room + reader->room_used - size;
}

/* Undoes writer_pass, appending to `out`, which grows only as the bytes arrive. */
MUST_CHECK bool reader_pass(Reader *reader, Span *packed, size_t size, GString *out);
