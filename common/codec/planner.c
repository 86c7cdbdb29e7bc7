#include "common/codec/planner.h"

#include <math.h>

#include "common/codec/codec.h"
#include "common/codec/lists.h"
#include "common/codec/search.h"
#include "common/codec/strings.h"

enum {
    MAX_SAMPLE_VALUES = 1024,
    MAX_SAMPLE_BYTES = 128 << 10,
    /* Below these, a trial costs more time than it could save on the link. */
    MIN_SEARCH_VALUES = 128,
    MIN_TRIAL_BYTES = 1024,
    /* Nothing else is tried on values that cost less than the first, and only a dictionary below the second. */
    CHEAP_BITS = 2,
    COSTLY_BITS = 12,
    MAX_REACH = 32,
    GLANCE_COUNT = 32,
    /* Plans last this many times as long as the table has so far, up to the effort's interval. */
    INTERVAL_GROWTH = 4,
    /* That interval doubles with every two trials in a row that change nothing, up to this many times. */
    MAX_DOUBLINGS = 3,
};

static const struct {
    size_t reach;    /* How many earlier columns a column may be predicted from. */
    size_t interval; /* The most values that a plan is kept for. */
} EFFORTS[CODEC_MAX_EFFORT + 1] = {{0, 512000}, {8, 128000}, {16, 24000}, {24, 16000}, {MAX_REACH, 8000}};

/* Plain strings gain from earlier slices too, which a trial does not see, so other forms must clearly beat them. */
static const double STRINGS_SHARE = 0.92;

/* Where planes come close, there is little for plain strings to gain from earlier slices. */
static const double PLANES_SHARE = 0.95;

/* Integers are quicker than the other forms, and say more to later columns. */
static const double NUMBERS_SHARE = 0.85;

/* Another plan starts without what the one in use has learnt. */
static const double REPLACING_SHARE = 0.95;

typedef struct {
    Plan plan;
    double bits; /* For each value. */
} Rated;

typedef struct {
    uint32_t type;
    Plan plan;
    double bits;      /* What each value has lately taken under it, or 0. */
    size_t seen, due; /* The values written so far, and at how many it is planned again. */
    unsigned confirmations;
} Column;

struct Planner {
    Column *columns;
    Writer *scratch;
};

typedef struct {
    Writer *scratch;
    const Slice *slice;
    Present sample;
    size_t sample_bytes;
    size_t sources[MAX_REACH], source_count; /* Earlier columns to predict from. */
    Plan best;
    double best_cost; /* In bits, like every cost here. */
} Trial;

Planner *planner_new(void)
{
    Planner *planner = g_new0(Planner, 1);
    planner->scratch = writer_new();
    return planner;
}

void planner_free(Planner *planner)
{
    writer_free(planner->scratch);
    g_free(planner->columns);
    g_free(planner);
}

void planner_start_table(Planner *planner, const uint32_t *types, size_t column_count)
{
    planner->columns = g_renew(Column, planner->columns, column_count);
    for (size_t i = 0; i < column_count; i++)
        planner->columns[i] = (Column){types[i]};
}

static void consider(Trial *trial, Plan plan, double cost)
{
    if (cost < trial->best_cost) {
        trial->best = plan;
        trial->best_cost = cost;
    }
}

/* The cost of what was written to the scratch writer, with a share of its text. Empties the writer. */
static double measure(Trial *trial, double text_share)
{
    Writer *scratch = trial->scratch;
    double bytes = (double)(scratch->head->len + scratch->raw->len);
    if (scratch->text->len)
        bytes += text_share * (double)writer_measure_text(scratch);
    writer_clear(scratch);
    return 8 * bytes;
}

static Finding search(const Trial *trial, const uint16_t *rows, const uint64_t *numbers, size_t count)
{
    Place place = column_place(trial->slice, trial->sample.column, rows, count);
    return search_predictor(&place, numbers, trial->sources, count < MIN_SEARCH_VALUES ? 0 : trial->source_count);
}

static void try_numbers(Trial *trial, uint32_t type)
{
    Plan plan = {FORM_NUMBERS};
    if (!shape_find(trial->sample.values, trial->sample.count, type, &plan.shape))
        return;
    Parsed parsed;
    column_parse(&trial->sample, &plan.shape, &parsed);
    Finding finding = search(trial, parsed.rows, parsed.numbers, parsed.count);
    plan.predictor = finding.predictor;
    strings_write(trial->scratch, parsed.misfits, parsed.misfit_count);
    double cost = finding.cost + integers_cost(parsed.styles, trial->sample.count) + measure(trial, 1);
    consider(trial, plan, NUMBERS_SHARE * cost);
}

/* Returns how many values are repeats. */
static size_t try_dictionary(Trial *trial)
{
    const Present *sample = &trial->sample;
    Dictionary dictionary = {0};
    uint64_t codes[SLICE_MAX_ROWS], numbers[SLICE_MAX_ROWS];
    size_t added = dictionary_write(trial->scratch, &dictionary, sample->values, sample->count, codes, numbers);
    dictionary_clear(&dictionary);
    bool has_numbers = trial->best.form == FORM_NUMBERS;
    if (added > (has_numbers ? sample->count / 2 : sample->count - sample->count / 16 - 1)) {
        writer_clear(trial->scratch);
        return sample->count - added;
    }
    /* Later slices get entries free, and the more so the more this one repeats itself. */
    double entries_cost = measure(trial, (double)added / (double)sample->count);
    Finding finding = search(trial, sample->rows, codes, sample->count);
    consider(trial, (Plan){FORM_DICTIONARY, .predictor = finding.predictor}, finding.cost + entries_cost);
    return sample->count - added;
}

static void try_words(Trial *trial)
{
    const Present *sample = &trial->sample;
    size_t with_blanks = 0;
    for (size_t i = 0; i < sample->count; i++)
        with_blanks += memchr(sample->values[i].bytes, ' ', sample->values[i].size) != NULL;
    if (with_blanks < sample->count / 2)
        return;
    Vocabulary vocabulary = {0};
    words_write(trial->scratch, &vocabulary, sample->values, sample->count);
    vocabulary_clear(&vocabulary);
    consider(trial, (Plan){FORM_WORDS}, measure(trial, 1));
}

/* The bytes that a few values share with those of column `model`. */
static size_t glance_at_model(const Trial *trial, size_t model)
{
    const Present *sample = &trial->sample;
    size_t shared = 0;
    for (size_t i = 1; i < sample->count; i += sample->count / GLANCE_COUNT + 1) {
        const Span *column = trial->slice->values + model * trial->slice->row_count;
        shared += affixes_shared(sample->values[i], column[sample->rows[model == sample->column ? i - 1 : i]]);
    }
    return shared;
}

static void try_affixes(Trial *trial, size_t reach)
{
    const Present *sample = &trial->sample;
    size_t best_model = 0, most_shared = 0;
    for (size_t model = sample->column - MIN(sample->column, reach); model <= sample->column; model++) {
        size_t shared = glance_at_model(trial, model);
        if (shared > most_shared) {
            most_shared = shared;
            best_model = model;
        }
    }
    if (most_shared < GLANCE_COUNT)
        return;
    Span models[SLICE_MAX_ROWS];
    affixes_write(trial->scratch, sample->values, column_models(trial->slice, sample, best_model, models),
                  sample->count);
    consider(trial, (Plan){FORM_AFFIXES, .model = best_model}, measure(trial, 1));
}

static void try_bytes(Trial *trial, size_t reach)
{
    const Present *sample = &trial->sample;
    strings_write(trial->scratch, sample->values, sample->count);
    consider(trial, (Plan){FORM_STRINGS}, STRINGS_SHARE * measure(trial, 1));
    if (planes_suit(sample->values, sample->count)) {
        planes_write(trial->scratch, sample->values, sample->count);
        consider(trial, (Plan){FORM_PLANES}, PLANES_SHARE * measure(trial, 1));
    }
    try_affixes(trial, reach);
    try_words(trial);
}

static void start_trial(Trial *trial, const Planner *planner, const Slice *slice, const Present *present, size_t reach)
{
    trial->scratch = planner->scratch;
    trial->slice = slice;
    trial->best = (Plan){FORM_STRINGS};
    trial->best_cost = INFINITY;

    size_t count = 0;
    trial->sample_bytes = 0;
    for (; count < MIN(present->count, (size_t)MAX_SAMPLE_VALUES) && trial->sample_bytes < MAX_SAMPLE_BYTES; count++) {
        trial->sample.rows[count] = present->rows[count];
        trial->sample_bytes += present->values[count].size;
    }
    trial->sample.values = present->values;
    trial->sample.column = present->column;
    trial->sample.count = count;

    trial->source_count = 0;
    for (size_t column = present->column; column-- && trial->source_count < reach;) {
        if (planner->columns[column].plan.form >= FORM_DICTIONARY)
            trial->sources[trial->source_count++] = column;
    }
}

static Rated rate_best(const Trial *trial)
{
    return (Rated){trial->best, trial->best_cost / (double)trial->sample.count};
}

static Rated choose(const Planner *planner, const Slice *slice, const Present *present, size_t reach)
{
    Trial trial;
    start_trial(&trial, planner, slice, present, reach);
    double count = (double)trial.sample.count;
    try_numbers(&trial, planner->columns[present->column].type);
    if (trial.sample_bytes < MIN_TRIAL_BYTES || trial.best_cost < CHEAP_BITS * count)
        return rate_best(&trial);
    double repeats = (double)try_dictionary(&trial);
    if (repeats > count * 7 / 8 || trial.best_cost < COSTLY_BITS * count)
        return rate_best(&trial);
    try_bytes(&trial, reach);
    /* Foreign keys that are UUIDs repeat too seldom for a sample to show the gain, and a wrong guess costs little. */
    if (trial.best.form <= FORM_PLANES && repeats > count / 128 && planes_suit(trial.sample.values, trial.sample.count))
        trial.best = (Plan){FORM_DICTIONARY};
    return rate_best(&trial);
}

/* What a dictionary or a guess gains from earlier slices shows only in use, so a trial must beat what is measured. */
static void replan(Column *column, Rated best)
{
    bool stays =
        column->plan.form >= FORM_DICTIONARY && column->bits > 0 && best.bits >= column->bits * REPLACING_SHARE;
    bool same = stays || (column->seen && column->plan.form < FORM_DICTIONARY && column->plan.form == best.plan.form);
    column->confirmations = same ? column->confirmations + 1 : 0;
    if (stays)
        return;
    column->plan = best.plan;
    column->bits = 0;
}

const Plan *planner_plan(Planner *planner, const Slice *slice, const Present *present, int effort)
{
    Column *column = &planner->columns[present->column];
    if (present->count && column->seen >= column->due) {
        replan(column, choose(planner, slice, present, EFFORTS[effort].reach));
        size_t interval = EFFORTS[effort].interval << MIN(column->confirmations / 2, (unsigned)MAX_DOUBLINGS);
        column->due = column->seen + MIN(INTERVAL_GROWTH * (column->seen + present->count), interval);
    }
    column->seen += present->count;
    return &column->plan;
}

void planner_note_size(Planner *planner, const Present *present, size_t size)
{
    Column *column = &planner->columns[present->column];
    if (present->count == 0)
        return;
    double bits = 8 * (double)size / (double)present->count;
    column->bits = column->bits > 0 ? (column->bits + bits) / 2 : bits;
}

void planner_discard(Planner *planner, size_t column)
{
    planner->columns[column].due = 0;
    planner->columns[column].bits = 0;
}
