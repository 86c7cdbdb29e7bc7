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

static const uint64_t EACH_BYTE = UINT64_C(0x0101010101010101);

/* Of the eight bytes at `bytes`, the blanks as 1 and the others as 0. */
static inline uint64_t find_blanks(const uint8_t *bytes)
{
    uint64_t others = little_endian_load(bytes) ^ ' ' * EACH_BYTE, low_bits = 0x7f * EACH_BYTE;
    return ~(((others & low_bits) + low_bits) | others) >> 7 & EACH_BYTE;
}

static size_t count_blanks(Span value)
{
    size_t blanks = 0, at = 0;
    for (; at + 8 <= value.size; at += 8)
        blanks += find_blanks(value.bytes + at) * EACH_BYTE >> 56;
    uint64_t last = find_blanks(value.bytes + at) & ((UINT64_C(1) << 8 * (value.size - at)) - 1);
    return blanks + (last * EACH_BYTE >> 56);
}

/* Takes the next word, and the blank after it if there is one. */
static inline Span take_word(Span *rest)
{
    static const uint64_t BYTES_TO_BITS = UINT64_C(0x0102040810204080);
    size_t size = 0;
    for (size_t step = SLACK_BYTES; step == SLACK_BYTES && size < rest->size; size += step) {
        const uint8_t *at = rest->bytes + size;
        uint64_t bits = find_blanks(at) * BYTES_TO_BITS >> 56 | find_blanks(at + 8) * BYTES_TO_BITS >> 56 << 8;
        step = (size_t)__builtin_ctzll(bits | 1 << SLACK_BYTES);
    }
    Span word = {rest->bytes, MIN(size, rest->size)};
    size_t taken = MIN(size + 1, rest->size);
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
    span_copy(at, word);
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
