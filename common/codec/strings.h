/*
 * Ways to write a list of up to SLICE_MAX_ROWS values as bytes. None is NULL. What is read lasts until the reader's
 * next slice.
 */
#pragma once

#include "common/codec/stream.h"

/* One after another as text, without the blanks that pad them to a common width. */
void strings_write(Writer *writer, const Span *values, size_t count);
MUST_CHECK bool strings_read(Reader *reader, Span *values, size_t count);

/* Whether there are enough values for planes, and all have the same small size. */
bool planes_suit(const Span *values, size_t count);

/* The first bytes of all values, then the second bytes, and so on. */
void planes_write(Writer *writer, const Span *values, size_t count);
MUST_CHECK bool planes_read(Reader *reader, Span *values, size_t count);

/* Each as what it does not share with the start and end of its model, or of the value before if `models` is NULL. */
void affixes_write(Writer *writer, const Span *values, const Span *models, size_t count);
MUST_CHECK bool affixes_read(Reader *reader, Span *values, const Span *models, size_t count);

/* The bytes at the start and at the end of a value that affixes_write would leave out. */
size_t affixes_shared(Span value, Span model);
