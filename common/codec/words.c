#include "common/codec/words.h"

#include "common/codec/lists.h"

/* The layout is each value's count of blanks, the first words, the last words, then the inner words in lists. */
typedef struct {
    Span words[SLICE_MAX_ROWS];
    size_t count, next;
} WordList;

void vocabulary_clear(Vocabulary *vocabulary)
{
    dictionary_clear(&vocabulary->first);
    dictionary_clear(&vocabulary->inner);
    dictionary_clear(&vocabulary->last);
}

size_t vocabulary_size(const Vocabulary *vocabulary)
{
    return dictionary_size(&vocabulary->first) + dictionary_size(&vocabulary->inner)
        + dictionary_size(&vocabulary->last);
}

/* Writes the list and empties it. */
static void write_list(Writer *writer, Dictionary *dictionary, WordList *list)
{
    if (list->count == 0)
        return;
    uint64_t codes[SLICE_MAX_ROWS], numbers[SLICE_MAX_ROWS];
    dictionary_rank(dictionary);
    dictionary_write(writer, dictionary, list->words, list->count, codes, numbers);
    integers_write(writer, codes, list->count);
    list->count = 0;
}

static bool read_list(Reader *reader, Dictionary *dictionary, WordList *list, size_t count)
{
    list->count = count;
    list->next = 0;
    if (count == 0)
        return true;
    uint64_t codes[SLICE_MAX_ROWS];
    dictionary_rank(dictionary);
    return dictionary_read(reader, dictionary, count) && integers_read(reader, codes, count)
        && dictionary_look_up(dictionary, codes, count, list->words);
}

static size_t count_blanks(Span value)
{
    uint32_t blanks = 0;
    for (size_t i = 0; i < value.size; i++)
        blanks += value.bytes[i] == ' ';
    return blanks;
}

/* Takes the next word, and the blank after it if there is one. */
static Span take_word(Span *rest)
{
    const uint8_t *blank = memchr(rest->bytes, ' ', rest->size);
    Span word = {rest->bytes, blank ? (size_t)(blank - rest->bytes) : rest->size};
    size_t taken = word.size + (blank != NULL);
    *rest = (Span){rest->bytes + taken, rest->size - taken};
    return word;
}

void words_write(Writer *writer, Vocabulary *vocabulary, const Span *values, size_t count)
{
    if (count == 0)
        return;
    uint64_t blanks[SLICE_MAX_ROWS];
    Span rests[SLICE_MAX_ROWS];
    WordList list;
    for (list.count = 0; list.count < count; list.count++) {
        size_t i = list.count;
        rests[i] = values[i];
        blanks[i] = count_blanks(values[i]);
        list.words[i] = take_word(&rests[i]);
    }
    integers_write(writer, blanks, count);
    write_list(writer, &vocabulary->first, &list);

    for (size_t i = 0; i < count; i++) {
        if (blanks[i] == 0)
            continue;
        const uint8_t *start = (const uint8_t *)memrchr(values[i].bytes, ' ', values[i].size) + 1;
        list.words[list.count++] = (Span){start, values[i].size - (size_t)(start - values[i].bytes)};
    }
    write_list(writer, &vocabulary->last, &list);

    for (size_t i = 0; i < count; i++) {
        for (uint64_t word = 1; word < blanks[i]; word++) {
            list.words[list.count++] = take_word(&rests[i]);
            if (list.count == SLICE_MAX_ROWS)
                write_list(writer, &vocabulary->inner, &list);
        }
    }
    write_list(writer, &vocabulary->inner, &list);
}

/* Appends the list's next word to the reader's room, after a blank unless it begins a value. */
static inline bool put_word(Reader *reader, WordList *list, bool after_blank)
{
    if (list->next >= list->count)
        return false;
    Span word = list->words[list->next++];
    uint8_t *at = reader_room(reader, after_blank + word.size);
    if (!at)
        return false;
    if (after_blank)
        *at++ = ' ';
    memcpy(at, word.bytes, word.size);
    return true;
}

/* Appends `count` inner words, reading lists as they run out. `unread` counts the words of the lists to come. */
static bool put_inner_words(Reader *reader, Dictionary *dictionary, WordList *list, size_t count, size_t *unread)
{
    for (size_t i = 0; i < count; i++) {
        if (list->next == list->count) {
            if (!read_list(reader, dictionary, list, MIN(*unread, (size_t)SLICE_MAX_ROWS)))
                return false;
            *unread -= list->count;
        }
        if (!put_word(reader, list, true))
            return false;
    }
    return true;
}

bool words_read(Reader *reader, Vocabulary *vocabulary, Span *values, size_t count)
{
    uint64_t blanks[SLICE_MAX_ROWS];
    if (!integers_read(reader, blanks, count))
        return false;
    size_t last_count = 0, unread = 0;
    for (size_t i = 0; i < count; i++) {
        if (blanks[i] > SLICE_MAX_BYTES)
            return false;
        last_count += blanks[i] > 0;
        unread += blanks[i] > 0 ? (size_t)blanks[i] - 1 : 0;
    }
    WordList first, last, inner;
    inner.count = inner.next = 0;
    if (!read_list(reader, &vocabulary->first, &first, count)
        || !read_list(reader, &vocabulary->last, &last, last_count))
        return false;

    for (size_t i = 0; i < count; i++) {
        size_t start = reader->room_used;
        if (!put_word(reader, &first, false))
            return false;
        if (blanks[i]
            && !(put_inner_words(reader, &vocabulary->inner, &inner, (size_t)blanks[i] - 1, &unread)
                 && put_word(reader, &last, true)))
            return false;
        values[i] = (Span){reader->room + start, reader->room_used - start};
    }
    return true;
}
