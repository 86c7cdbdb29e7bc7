/* Values that repeat, kept from batch to batch. Each goes as a code: 0 the first time, and then its number. */
#pragma once

#include "common/codec/stream.h"

/* A zeroed dictionary is empty. One serves either a writer or a reader. */
typedef struct {
    struct Entry *entries;
    size_t count, capacity;
    size_t unused; /* How many of the last entries the reader has seen no code for yet. */
    GString *bytes;
    uint32_t *slots; /* The writer's hash table of entry numbers. */
    size_t slot_count;
    size_t uses, ranked_uses;
} Dictionary;

void dictionary_clear(Dictionary *dictionary);

/* The memory that it counts for, which is the same on both sides. */
size_t dictionary_size(const Dictionary *dictionary);

/*
 * Writes the values that are new, and adds them. Gives each value's number, and its code, which the caller writes
 * next. Returns how many were new.
 */
size_t dictionary_write(Writer *writer, Dictionary *dictionary, const Span *values, size_t count, uint64_t *codes,
                        uint64_t *numbers);

/* Reads and adds the values that are new among the next `count`. It keeps none of the reader's room. */
MUST_CHECK bool dictionary_read(Reader *reader, Dictionary *dictionary, size_t count);

/* Turns the codes that followed into numbers, and into values that last until the dictionary changes. */
MUST_CHECK bool dictionary_look_up(Dictionary *dictionary, uint64_t *codes, size_t count, Span *values);

/* Now and then, gives the lowest numbers to the entries used most. Both sides call it at the same points. */
void dictionary_rank(Dictionary *dictionary);
