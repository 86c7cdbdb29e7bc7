#include "common/codec/predict.h"

#include "common/codec/lists.h"
#include "common/codec/packing.h"

enum {
    /* A prime, so that keys with any stride spread out while dense keys stay together. */
    MEMORY_SLOTS = 262139,
    /* The golden section of that, which keeps columns apart. */
    COLUMN_STRIDE = 162011,
};

typedef struct {
    uint64_t numbers[MEMORY_SLOTS];
    uint8_t tags[MEMORY_SLOTS]; /* A few more bits of each key, or 0. */
} Slots;

struct Memory {
    Slots *slots; /* Made on first use. */
};

Memory *memory_new(void)
{
    return g_new0(Memory, 1);
}

void memory_free(Memory *memory)
{
    g_free(memory->slots);
    g_free(memory);
}

/* Makes guesses in turn, and learns each true number before the next. Both sides run the same one. */
typedef struct {
    Predictor predictor;
    Place place;
    Slots *slots;
    uint64_t previous;
    size_t slot;
} Guesser;

static Guesser guesser_start(Predictor predictor, const Place *place, uint64_t first_number)
{
    if (predictor.guess == GUESS_RECALL && !place->memory->slots)
        place->memory->slots = g_new0(Slots, 1);
    return (Guesser){predictor, *place, place->memory->slots, first_number};
}

static inline uint64_t recall(Guesser *guesser, uint64_t key)
{
    key += guesser->place.column * COLUMN_STRIDE;
    uint8_t tag = (uint8_t)((key / MEMORY_SLOTS * 13 + guesser->place.column) | 0x80);
    guesser->slot = key % MEMORY_SLOTS;
    bool known = guesser->slots->tags[guesser->slot] == tag;
    guesser->slots->tags[guesser->slot] = tag;
    return known ? guesser->slots->numbers[guesser->slot] : guesser->previous;
}

static inline uint64_t guesser_guess(Guesser *guesser, size_t i)
{
    const Place *place = &guesser->place;
    size_t first = guesser->predictor.first, second = guesser->predictor.second;
    switch (guesser->predictor.guess) {
    case GUESS_NOTHING:
        break;
    case GUESS_PREVIOUS:
        return guesser->previous;
    case GUESS_COLUMN:
        return place_beside(place, first, i);
    case GUESS_RECALL:
        return recall(guesser, place_key(place, first, second, i));
    case GUESS_SUM:
        return place_beside(place, first, i) + place_beside(place, second, i);
    case GUESS_DIFFERENCE:
        return place_beside(place, first, i) - place_beside(place, second, i);
    }
    return 0;
}

static inline void guesser_learn(Guesser *guesser, uint64_t number)
{
    guesser->previous = number;
    if (guesser->predictor.guess == GUESS_RECALL)
        guesser->slots->numbers[guesser->slot] = number;
}

/* What is left to send once the guesses are made. */
typedef struct {
    bool wrong[SLICE_MAX_ROWS];
    uint64_t numbers[SLICE_MAX_ROWS];
    size_t count;
} Residue;

static void find_residue(Predictor predictor, const Place *place, const uint64_t *numbers, Residue *residue)
{
    Guesser guesser = guesser_start(predictor, place, numbers[0]);
    size_t count = 0;
    for (size_t i = 0; i < place->count; i++) {
        uint64_t error = numbers[i] - guesser_guess(&guesser, i);
        guesser_learn(&guesser, numbers[i]);
        residue->wrong[i] = error != 0;
        residue->numbers[count] = predictor.exact ? numbers[i] : error;
        count += !predictor.exact || error != 0;
    }
    residue->count = count;
}

double predict_cost(Predictor predictor, const Place *place, const uint64_t *numbers)
{
    Residue residue;
    find_residue(predictor, place, numbers, &residue);
    return (predictor.exact ? flags_cost(residue.wrong, place->count) : 0)
        + integers_cost(residue.numbers, residue.count);
}

uint64_t predict_divide(const Place *place, size_t factor, const uint64_t *numbers, uint64_t *quotients)
{
    uint64_t unit = 0;
    for (size_t i = 0; i < place->count && unit != 1; i++)
        unit = greatest_common_divisor(place_beside(place, factor, i), unit);
    for (size_t i = 0; i < place->count && unit; i++) {
        int64_t divisor = (int64_t)(place_beside(place, factor, i) / unit);
        quotients[i] = divisor > 0 ? (uint64_t)((int64_t)numbers[i] / divisor) : 0;
        if (quotients[i] * (uint64_t)divisor != numbers[i])
            return 0;
    }
    return unit;
}

static bool uses_previous(Guess guess)
{
    return guess == GUESS_PREVIOUS || guess == GUESS_RECALL;
}

void predict_write(Writer *writer, Predictor predictor, const Place *place, const uint64_t *numbers)
{
    if (place->count == 0)
        return;
    uint64_t quotients[SLICE_MAX_ROWS];
    uint64_t unit = predictor.divided ? predict_divide(place, predictor.factor, numbers, quotients) : 0;
    wire_put_varint(writer->head, predictor.guess << 2 | (unsigned)predictor.exact << 1 | (unit != 0));
    if (unit) {
        wire_put_varint(writer->head, predictor.factor);
        wire_put_varint(writer->head, unit);
        numbers = quotients;
    }
    if (predictor.guess >= GUESS_COLUMN)
        wire_put_varint(writer->head, predictor.first);
    if (predictor.guess >= GUESS_RECALL)
        wire_put_varint(writer->head, predictor.second);
    if (uses_previous(predictor.guess))
        wire_put_varint(writer->head, zigzag(numbers[0]));

    if (predictor.guess == GUESS_NOTHING) {
        integers_write(writer, numbers, place->count);
        return;
    }
    Residue residue;
    find_residue(predictor, place, numbers, &residue);
    if (predictor.exact)
        flags_write(writer, residue.wrong, place->count);
    integers_write(writer, residue.numbers, residue.count);
}

static bool read_earlier_column(Reader *reader, const Place *place, size_t *column)
{
    return place->column && wire_take_size(&reader->head, place->column - 1, column);
}

static bool read_predictor(Reader *reader, const Place *place, Predictor *predictor, uint64_t *unit)
{
    size_t tag;
    if (!wire_take_size(&reader->head, GUESS_DIFFERENCE << 2 | 3, &tag))
        return false;
    *predictor = (Predictor){.guess = (Guess)(tag >> 2), .exact = tag & 2, .divided = tag & 1};
    if (predictor->divided
        && !(read_earlier_column(reader, place, &predictor->factor) && wire_take_varint(&reader->head, unit) && *unit))
        return false;
    return (predictor->guess < GUESS_COLUMN || read_earlier_column(reader, place, &predictor->first))
        && (predictor->guess < GUESS_RECALL || read_earlier_column(reader, place, &predictor->second));
}

static bool read_guessed(Reader *reader, Predictor predictor, const Place *place, uint64_t *numbers)
{
    uint64_t first_number = 0;
    Residue residue;
    residue.count = place->count;
    if ((uses_previous(predictor.guess) && !wire_take_varint(&reader->head, &first_number))
        || (predictor.exact && !flags_read(reader, residue.wrong, place->count, &residue.count))
        || !integers_read(reader, residue.numbers, residue.count))
        return false;

    Guesser guesser = guesser_start(predictor, place, unzigzag(first_number));
    for (size_t i = 0, next = 0; i < guesser.place.count; i++) {
        uint64_t number = guesser_guess(&guesser, i);
        if (!predictor.exact)
            number += residue.numbers[i];
        else if (residue.wrong[i])
            number = residue.numbers[next++];
        guesser_learn(&guesser, number);
        numbers[i] = number;
    }
    return true;
}

bool predict_read(Reader *reader, const Place *place, uint64_t *numbers)
{
    if (place->count == 0)
        return true;
    Predictor predictor;
    uint64_t unit = 1;
    if (!read_predictor(reader, place, &predictor, &unit)
        || !(predictor.guess == GUESS_NOTHING ? integers_read(reader, numbers, place->count)
                                              : read_guessed(reader, predictor, place, numbers)))
        return false;
    for (size_t i = 0; i < place->count && predictor.divided; i++)
        numbers[i] *= place_beside(place, predictor.factor, i) / unit;
    return true;
}
