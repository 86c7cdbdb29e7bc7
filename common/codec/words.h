/* Prose as words from dictionaries. A word is what lies between blanks, so it may be empty. */
#pragma once

#include "common/codec/dictionary.h"

/* A value's first and last words differ in kind from the rest: in case, in punctuation, or by being cut short. */
typedef struct {
    Dictionary first, inner, last;
} Vocabulary;

void vocabulary_clear(Vocabulary *vocabulary);
size_t vocabulary_size(const Vocabulary *vocabulary);

/* Writes up to SLICE_MAX_ROWS values, none of them NULL. */
void words_write(Writer *writer, Vocabulary *vocabulary, const Span *values, size_t count);
MUST_CHECK bool words_read(Reader *reader, Vocabulary *vocabulary, Span *values, size_t count);
