#include "common/codec/search.h"

#include <math.h>

#include "common/codec/lists.h"

enum {
    GLANCE_COUNT = 24,
    KEY_SLOTS_LOG = 13,
    MIN_REPEATED_KEYS = 6,
    MAX_RUN_GAP = 4,
    EXPECTED_ROWS = 50000,
    /* What naming a predictor costs, and so the least that one must save. */
    PREDICTOR_BITS = 32,
};

/* A guess that does no better than this would gain by chance, or too little for its time. */
static const double REQUIRED_SHARE = 0.97;

/* At most this share of the scattered keys that are new to a sample are taken to be new to the memory too. */
static const double MAX_NEW_KEY_SHARE = 0.3;

/* A key that comes this close to the best guess is worth a second column. */
static const double PROMISING_SHARE = 1.1;

/* What runs of flags take, relative to their entropy. */
static const double FLAG_OVERHEAD = 1.4;

typedef struct {
    const Place *place;
    const uint64_t *numbers;
    double plain_bits, delta_bits; /* The cost of one number as it is, and as a difference from the previous. */
    Finding best;
} Search;

static void consider(Search *search, Predictor predictor, double cost)
{
    if (cost + PREDICTOR_BITS < search->best.cost * REQUIRED_SHARE)
        search->best = (Finding){predictor, cost + PREDICTOR_BITS};
}

/* Whether enough is left to gain for the search to go on. */
static bool has_room(const Search *search)
{
    return search->best.cost > (double)search->place->count / 4;
}

static double try_predictor(Search *search, Predictor predictor)
{
    double cost = predict_cost(predictor, search->place, search->numbers);
    consider(search, predictor, cost);
    return cost;
}

static size_t glance_item(const Search *search, size_t i)
{
    return i * search->place->count / GLANCE_COUNT;
}

static int magnitude(uint64_t difference)
{
    return 64 - __builtin_clzll(zigzag(difference) | 1);
}

/* Tries an earlier column, if at a glance it moves with this one. */
static void try_column(Search *search, size_t column)
{
    int gain = 0, equal = 0;
    for (size_t i = 1; i < GLANCE_COUNT; i++) {
        size_t now = glance_item(search, i), before = glance_item(search, i - 1);
        uint64_t change = search->numbers[now] - search->numbers[before];
        uint64_t other = place_beside(search->place, column, now);
        gain += magnitude(change) - magnitude(change - (other - place_beside(search->place, column, before)));
        equal += search->numbers[now] == other;
    }
    if (gain > 0)
        try_predictor(search, (Predictor){GUESS_COLUMN, column});
    if (equal > GLANCE_COUNT / 4)
        try_predictor(search, (Predictor){GUESS_COLUMN, column, .exact = true});
}

/* Tries the sum and the difference of two columns, if at a glance they often give this one. */
static void try_pair(Search *search, size_t first, size_t second)
{
    int sums = 0, differences = 0;
    for (size_t i = 0; i < GLANCE_COUNT; i++) {
        size_t item = glance_item(search, i);
        uint64_t a = place_beside(search->place, first, item), b = place_beside(search->place, second, item);
        sums += a && b && search->numbers[item] == a + b;
        differences += a && b && a != b && search->numbers[item] == a - b;
    }
    if (sums > GLANCE_COUNT / 4 && first < second)
        try_predictor(search, (Predictor){GUESS_SUM, first, second});
    if (differences > GLANCE_COUNT / 4)
        try_predictor(search, (Predictor){GUESS_DIFFERENCE, first, second});
}

/* The items whose key came earlier in the list too. */
typedef struct {
    uint64_t errors[SLICE_MAX_ROWS]; /* Each one's difference from the number that its key had then. */
    size_t count, wrong;
    size_t distant; /* How many had not seen their key just before. */
} Repeats;

static void find_repeats(const Search *search, size_t first, size_t second, Repeats *repeats)
{
    const Place *place = search->place;
    uint16_t latest[1 << KEY_SLOTS_LOG] = {0}; /* Each slot's latest item, plus one. */
    repeats->count = repeats->wrong = repeats->distant = 0;
    for (size_t i = 0; i < place->count; i++) {
        uint64_t key = place_key(place, first, second, i);
        uint16_t *slot = &latest[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KEY_SLOTS_LOG)];
        if (*slot && place_key(place, first, second, *slot - 1U) == key) {
            uint64_t error = search->numbers[i] - search->numbers[*slot - 1];
            repeats->errors[repeats->count++] = error;
            repeats->wrong += error != 0;
            repeats->distant += i + 1 - *slot > MAX_RUN_GAP;
        }
        *slot = (uint16_t)(i + 1);
    }
}

/*
 * A sample shows few of a large set of keys twice. Unless those merely come in runs, they speak for the rest, and
 * how few they are tells how large the set is.
 */
static double share_of_known_keys(const Repeats *repeats, size_t count)
{
    double known = (double)repeats->count / (double)count;
    if (repeats->distant <= repeats->count / 3)
        return known;
    double keys = (double)(count - repeats->count) / known;
    return 1 - MIN((1 - known) * MAX_NEW_KEY_SHARE, keys / EXPECTED_ROWS);
}

/* Returns the cost. */
static double try_recall(Search *search, size_t first, size_t second)
{
    Repeats repeats;
    find_repeats(search, first, second, &repeats);
    if (repeats.count < MIN_REPEATED_KEYS)
        return INFINITY;
    double count = (double)search->place->count, known = share_of_known_keys(&repeats, search->place->count);

    double error_bits = integers_cost(repeats.errors, repeats.count) / (double)repeats.count;
    double unknown_bits = MAX(search->delta_bits, search->plain_bits) + 2;
    double cost = count * (known * error_bits + (1 - known) * unknown_bits);
    consider(search, (Predictor){GUESS_RECALL, first, second}, cost);
    if (repeats.wrong == repeats.count)
        return cost;

    double right = known * (double)(repeats.count - repeats.wrong) / (double)(repeats.count + 1), wrong = 1 - right;
    double flag_bits = MIN(1, -FLAG_OVERHEAD * (right * log2(right) + wrong * log2(wrong)));
    double exact_cost = count * (flag_bits + wrong * search->plain_bits);
    consider(search, (Predictor){GUESS_RECALL, first, second, .exact = true}, exact_cost);
    return MIN(cost, exact_cost);
}

/* Tries each column as a key, then the best of them together with each other one. */
static void try_keys(Search *search, const size_t *columns, size_t column_count)
{
    double least_cost = INFINITY;
    size_t best = 0;
    for (size_t i = 0; i < column_count && has_room(search); i++) {
        double cost = try_recall(search, columns[i], columns[i]);
        if (cost < least_cost) {
            least_cost = cost;
            best = i;
        }
    }
    if (least_cost > search->best.cost * PROMISING_SHARE)
        return;
    for (size_t i = 0; i < column_count && has_room(search); i++) {
        if (i != best)
            try_recall(search, columns[best], columns[i]);
    }
}

static Finding search_guess(const Place *place, const uint64_t *numbers, const size_t *columns, size_t column_count)
{
    double count = (double)place->count, plain_cost = integers_cost(numbers, place->count);
    Search search = {place, numbers, plain_cost / count, .best.cost = plain_cost};
    search.delta_bits = try_predictor(&search, (Predictor){GUESS_PREVIOUS}) / count;
    try_predictor(&search, (Predictor){GUESS_PREVIOUS, .exact = true});

    for (size_t i = 0; i < column_count && has_room(&search); i++) {
        try_column(&search, columns[i]);
        for (size_t j = 0; j < column_count; j++) {
            if (i != j)
                try_pair(&search, columns[i], columns[j]);
        }
    }
    try_keys(&search, columns, column_count);
    return search.best;
}

Finding search_predictor(const Place *place, const uint64_t *numbers, const size_t *columns, size_t column_count)
{
    Finding best = search_guess(place, numbers, columns, column_count);
    uint64_t quotients[SLICE_MAX_ROWS];
    for (size_t i = 0; i < column_count && best.cost > (double)place->count; i++) {
        if (!predict_divide(place, columns[i], numbers, quotients)
            || memcmp(quotients, numbers, place->count * sizeof *numbers) == 0)
            continue;
        Finding divided = search_guess(place, quotients, columns, column_count);
        if (divided.cost < best.cost * REQUIRED_SHARE) {
            best = divided;
            best.predictor.divided = true;
            best.predictor.factor = columns[i];
        }
    }
    return best;
}
