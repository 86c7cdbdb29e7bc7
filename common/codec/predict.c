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

/*
 * Sets what the earlier columns contribute to each guess: the guess itself, or for GUESS_RECALL its key. The loops
 * that follow then need no branch on the kind of guess.
 */
static void look_beside(Predictor predictor, const Place *place, uint64_t *restrict hints)
{
    size_t first = predictor.first, second = predictor.second;
    switch (predictor.guess) {
    case GUESS_NOTHING:
    case GUESS_PREVIOUS:
        memset(hints, 0, place->count * sizeof *hints);
        break;
    case GUESS_COLUMN:
        for (size_t i = 0; i < place->count; i++)
            hints[i] = place_beside(place, first, i);
        break;
    case GUESS_RECALL:
        for (size_t i = 0; i < place->count; i++)
            hints[i] = place_key(place, first, second, i) + place->column * COLUMN_STRIDE;
        break;
    case GUESS_SUM:
        for (size_t i = 0; i < place->count; i++)
            hints[i] = place_beside(place, first, i) + place_beside(place, second, i);
        break;
    case GUESS_DIFFERENCE:
        for (size_t i = 0; i < place->count; i++)
            hints[i] = place_beside(place, first, i) - place_beside(place, second, i);
        break;
    }
}

/* Makes guesses in turn, and learns each true number before the next. Both sides run the same one. */
typedef struct {
    bool follows; /* Without a better guess, it takes the previous number. */
    Slots *slots; /* For GUESS_RECALL. */
    size_t column;
    uint64_t previous;
    size_t slot;
} Guesser;

static bool uses_previous(Guess guess)
{
    return guess == GUESS_PREVIOUS || guess == GUESS_RECALL;
}

static Guesser guesser_start(Guess guess, const Place *place, uint64_t first_number)
{
    if (guess == GUESS_RECALL && !place->memory->slots)
        place->memory->slots = g_new0(Slots, 1);
    return (Guesser){uses_previous(guess), guess == GUESS_RECALL ? place->memory->slots : NULL, place->column,
                     first_number};
}

static inline uint64_t guesser_guess(Guesser *guesser, uint64_t hint)
{
    if (!guesser->slots)
        return guesser->follows ? guesser->previous : hint;
    uint8_t tag = (uint8_t)((hint / MEMORY_SLOTS * 13 + guesser->column) | 0x80);
    guesser->slot = hint % MEMORY_SLOTS;
    /* A branch would keep the next loads, which mostly miss the cache, from starting before this one ends. */
    uint64_t known = -(uint64_t)(guesser->slots->tags[guesser->slot] == tag);
    guesser->slots->tags[guesser->slot] = tag;
    return (guesser->slots->numbers[guesser->slot] & known) | (guesser->previous & ~known);
}

static inline void guesser_learn(Guesser *guesser, uint64_t number)
{
    guesser->previous = number;
    if (guesser->slots)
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
    uint64_t *errors = residue->numbers;
    size_t count = place->count;
    look_beside(predictor, place, errors);
    Guesser guesser = guesser_start(predictor.guess, place, numbers[0]);
    for (size_t i = 0; i < count; i++) {
        uint64_t number = numbers[i];
        errors[i] = number - guesser_guess(&guesser, errors[i]);
        guesser_learn(&guesser, number);
    }
    size_t wrong_count = 0;
    for (size_t i = 0; predictor.exact && i < count; i++) {
        bool wrong = residue->wrong[i] = errors[i] != 0;
        residue->numbers[wrong_count] = numbers[i];
        wrong_count += wrong;
    }
    residue->count = predictor.exact ? wrong_count : count;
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

    look_beside(predictor, place, numbers);
    Guesser guesser = guesser_start(predictor.guess, place, unzigzag(first_number));
    for (size_t i = 0, next = 0, count = place->count; i < count; i++) {
        uint64_t number = guesser_guess(&guesser, numbers[i]);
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
