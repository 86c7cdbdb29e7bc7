#include "common/codec/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/codec/strings.h"

enum {
    MIN_SLOTS = 256,
    ENTRY_OVERHEAD_BYTES = 16,
};

/* Entry number n is entries[n - 1]. */
typedef struct Entry {
    uint32_t offset, size, uses;
} Entry;

void dictionary_clear(Dictionary *dictionary)
{
    if (dictionary->bytes)
        g_string_free(dictionary->bytes, true);
    g_free(dictionary->entries);
    g_free(dictionary->slots);
    *dictionary = (Dictionary){0};
}

size_t dictionary_size(const Dictionary *dictionary)
{
    return dictionary->bytes ? dictionary->bytes->len + dictionary->count * ENTRY_OVERHEAD_BYTES : 0;
}

static inline Span value_of(const Dictionary *dictionary, size_t number)
{
    const Entry *entry = &dictionary->entries[number - 1];
    return (Span){span_of(dictionary->bytes).bytes + entry->offset, entry->size};
}

static void add(Dictionary *dictionary, Span value)
{
    if (!dictionary->bytes)
        dictionary->bytes = g_string_new(NULL);
    if (dictionary->count == dictionary->capacity) {
        dictionary->capacity = MAX(2 * dictionary->capacity, 8);
        dictionary->entries = g_renew(Entry, dictionary->entries, dictionary->capacity);
    }
    dictionary->entries[dictionary->count++] = (Entry){(uint32_t)dictionary->bytes->len, (uint32_t)value.size};
    wire_put(dictionary->bytes, value);
}

/* A value of up to SLACK_BYTES, filled up with zeros. */
typedef struct {
    uint64_t low, high;
} Short;

static inline Short short_of(Span value)
{
    static const uint8_t MASKS[2 * SLACK_BYTES] = "\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377";
    const uint8_t *mask = MASKS + SLACK_BYTES - value.size;
    return (Short){little_endian_load(value.bytes) & little_endian_load(mask),
                   little_endian_load(value.bytes + 8) & little_endian_load(mask + 8)};
}

static inline uint64_t hash_short(Short words, size_t size, uint64_t seed)
{
    __extension__ unsigned __int128 product = words.low ^ seed;
    product *= (words.high ^ seed * seed) + size;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline bool is_same_short(Span known, Short words, size_t size)
{
    Short other = short_of((Span){known.bytes, size});
    return ((known.size ^ size) | (other.low ^ words.low) | (other.high ^ words.high)) == 0;
}

/* The slot that holds the value's number, or the empty one where it belongs. */
__attribute__((always_inline)) static inline uint32_t *find_slot(const Dictionary *dictionary, Span value)
{
    /* An address is a seed that whoever wrote the values could not know. The output does not depend on it. */
    uint64_t seed = ((uintptr_t)dictionary->slots + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bool is_short = value.size <= SLACK_BYTES;
    Short words = is_short ? short_of(value) : (Short){0};
    size_t at = is_short ? hash_short(words, value.size, seed) : XXH3_64bits_withSeed(value.bytes, value.size, seed);
    for (;; at++) {
        uint32_t *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];
        if (*slot == 0)
            return slot;
        Span known = value_of(dictionary, *slot);
        if (is_short ? is_same_short(known, words, value.size) : span_equal(known, value))
            return slot;
    }
}

static void fill_slots(Dictionary *dictionary, size_t slot_count)
{
    g_free(dictionary->slots);
    dictionary->slots = g_new0(uint32_t, slot_count);
    dictionary->slot_count = slot_count;
    for (size_t number = 1; number <= dictionary->count; number++)
        *find_slot(dictionary, value_of(dictionary, number)) = (uint32_t)number;
}

size_t dictionary_write(Writer *writer, Dictionary *dictionary, const Span *values, size_t count, uint64_t *codes,
                        uint64_t *numbers)
{
    Span added[SLICE_MAX_ROWS];
    size_t added_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (3 * dictionary->count >= dictionary->slot_count)
            fill_slots(dictionary, MAX(2 * dictionary->slot_count, (size_t)MIN_SLOTS));
        uint32_t *slot = find_slot(dictionary, values[i]);
        codes[i] = *slot;
        if (*slot == 0) {
            add(dictionary, values[i]);
            added[added_count++] = values[i];
            *slot = (uint32_t)dictionary->count;
        }
        numbers[i] = *slot;
        dictionary->entries[*slot - 1].uses++;
    }
    dictionary->uses += count;
    wire_put_varint(writer->head, added_count);
    strings_write(writer, added, added_count);
    return added_count;
}

bool dictionary_read(Reader *reader, Dictionary *dictionary, size_t count)
{
    Span added[SLICE_MAX_ROWS];
    size_t room_used = reader->room_used;
    if (!wire_take_size(&reader->head, count, &dictionary->unused) || !strings_read(reader, added, dictionary->unused))
        return false;
    for (size_t i = 0; i < dictionary->unused; i++) {
        reader->kept += added[i].size + 1;
        if (reader->kept > SLICE_MAX_BYTES)
            return false;
        add(dictionary, added[i]);
    }
    reader->room_used = room_used;
    return true;
}

bool dictionary_look_up(Dictionary *dictionary, uint64_t *codes, size_t count, Span *values)
{
    size_t known = dictionary->count - dictionary->unused;
    for (size_t i = 0; i < count; i++) {
        if (codes[i] == 0 && known < dictionary->count)
            codes[i] = ++known;
        if (codes[i] == 0 || codes[i] > known)
            return false;
        dictionary->entries[codes[i] - 1].uses++;
        values[i] = value_of(dictionary, (size_t)codes[i]);
    }
    dictionary->uses += count;
    return known == dictionary->count;
}

/* A total order, so that any qsort gives the same result. Only an empty entry shares its offset. */
static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->uses != b->uses)
        return a->uses > b->uses ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

void dictionary_rank(Dictionary *dictionary)
{
    if (dictionary->uses <= 2 * dictionary->ranked_uses)
        return;
    dictionary->ranked_uses = dictionary->uses;
    qsort(dictionary->entries, dictionary->count, sizeof(Entry), compare_entries);
    if (dictionary->slots)
        fill_slots(dictionary, dictionary->slot_count);
}
