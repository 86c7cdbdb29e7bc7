/* The parts below a batch, driven directly so that the planner's choices do not limit what is covered. */
#include <criterion/criterion.h>

#include "common/codec/column.h"
#include "common/codec/decimal.h"
#include "common/codec/lists.h"
#include "tests/unit/codec/support.h"

enum {
    ROWS = 100,
    COLUMNS = 3,
};

typedef struct {
    Link *link;
    Writer *writer;
    Reader *reader;
} Streams;

static Streams streams;

static void open_streams(void)
{
    streams = (Streams){link_new(1), writer_new(), reader_new()};
    writer_restart(streams.writer, CODEC_MIN_EFFORT);
}

static void close_streams(void)
{
    link_free(streams.link);
    writer_free(streams.writer);
    reader_free(streams.reader);
}

TestSuite(forms, .init = open_streams, .fini = close_streams);

static size_t roll(size_t end)
{
    return link_roll(streams.link, end);
}

static void turn_around(void)
{
    g_string_truncate(streams.link->packed, 0);
    writer_finish(streams.writer, streams.link->packed);
    Span packed = span_of(streams.link->packed);
    cr_assert(reader_start(streams.reader, &packed));
}

static uint64_t roll_bits(size_t width)
{
    uint64_t bits = (uint64_t)g_rand_int(streams.link->random) << 32 | g_rand_int(streams.link->random);
    return width ? bits >> (64 - width) : 0;
}

Test(forms, integers_of_any_width_step_and_skew_come_back)
{
    static uint64_t numbers[SLICE_MAX_ROWS], back[SLICE_MAX_ROWS];
    for (size_t round = 0; round < 65 * 8; round++) {
        size_t width = round % 65, count = round % 50 ? roll(300) : SLICE_MAX_ROWS, rarity = 1 + roll(2) * roll(20);
        uint64_t base = roll_bits(roll(65)), step = roll(2) ? 1 : roll_bits(roll(40));
        bool skewed = roll(2), two_sided = roll(2);
        for (size_t i = 0; i < count; i++) {
            uint64_t steps = roll(rarity) ? 0 : roll_bits(skewed ? roll(width + 1) : width);
            numbers[i] = base + step * (two_sided ? unzigzag(steps) : steps);
        }
        integers_write(streams.writer, numbers, count);
        turn_around();
        cr_assert(integers_read(streams.reader, back, count) && reader_finished(streams.reader));
        cr_assert(memcmp(numbers, back, count * sizeof *back) == 0, "round %zu", round);
    }
}

/* Returns whether the value fits. */
static bool expect_same_if_fitting(const Shape *shape, Span value)
{
    uint64_t number, style;
    shape_parse(shape, &value, 1, &style, &number);
    Span back;
    streams.reader->room_used = 0;
    if (style != STYLE_MISFIT
        && !(shape_print(streams.reader, shape, &style, &number, 1, &back) && span_equal(value, back)))
        cr_assert_fail("shape %d at scale %zu changed a value", shape->kind, shape->scale);
    return style != STYLE_MISFIT;
}

Test(forms, a_value_that_fits_a_shape_comes_back_at_any_scale)
{
    static const struct {
        Kind kind;
        Shape shape;
    } cases[] = {
        {KIND_ODD_FLOAT4, {SHAPE_FLOAT, 4}},
        {KIND_ODD_FLOAT8, {SHAPE_FLOAT, 8}},
        {KIND_ODD_NUMERIC, {SHAPE_NUMERIC}},
        {KIND_ODD_DECIMAL, {SHAPE_DECIMAL}},
    };
    g_autoptr(GString) value = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        size_t fitting = 0;
        for (size_t round = 0; round < 10000; round++) {
            link_make_value(streams.link, cases[i].kind, value);
            Shape shape = cases[i].shape;
            shape.trims = round % 2;
            for (shape.scale = 0; shape.scale <= DECIMAL_MAX_PLACES; shape.scale++)
                fitting += expect_same_if_fitting(&shape, span_of(value));
        }
        cr_expect_gt(fitting, 10000);
    }
}

/* One side's slice and state. */
typedef struct {
    Span values[ROWS * COLUMNS];
    uint64_t numbers[ROWS * COLUMNS];
    ColumnState states[COLUMNS];
    Slice slice;
} Side;

static Side *side_new(void)
{
    Side *side = g_new0(Side, 1);
    side->slice = (Slice){ROWS, side->values, side->numbers, memory_new()};
    return side;
}

static void side_free(Side *side)
{
    for (size_t i = 0; i < COLUMNS; i++)
        column_state_clear(&side->states[i]);
    memory_free(side->slice.memory);
    g_free(side);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Side, side_free)

static void make_values(Side *side, GStringChunk *store)
{
    g_autoptr(GString) value = g_string_new(NULL);
    for (size_t column = 0; column < COLUMNS; column++) {
        Kind kind = (Kind)roll(KIND_COUNT);
        for (size_t row = 0; row < ROWS; row++) {
            streams.link->serial = row;
            bool present = link_make_value(streams.link, kind, value);
            size_t size = value->len;
            memset(wire_extend(value, SLACK_BYTES), ' ', SLACK_BYTES);
            const char *bytes = g_string_chunk_insert_len(store, value->str, (gssize)value->len);
            side->values[column * ROWS + row] = present ? (Span){(const uint8_t *)bytes, size} : (Span){0};
        }
    }
}

static void write_with_random_plans(Side *side)
{
    static Present present;
    for (size_t column = 0; column < COLUMNS; column++) {
        column_gather(&side->slice, column, &present);
        Plan plan = {(Form)roll(FORM_NUMBERS + 1), {SHAPE_INTEGER, 4}, .model = roll(column + 1)};
        if (present.count && shape_find(present.values, present.count, 0, &plan.shape) && roll(2))
            plan.form = FORM_NUMBERS;
        plan.predictor = (Predictor){(Guess)roll(GUESS_PREVIOUS + 1), .exact = roll(2)};
        if (column)
            plan.predictor = (Predictor){
                (Guess)roll(GUESS_DIFFERENCE + 1), roll(column), roll(column), roll(2), roll(2), roll(column)};
        column_write(streams.writer, &side->slice, &present, &plan, &side->states[column]);
    }
}

static bool read_columns(Side *side)
{
    for (size_t column = 0; column < COLUMNS; column++) {
        if (!column_read(streams.reader, &side->slice, column, &side->states[column]))
            return false;
    }
    return reader_finished(streams.reader);
}

static bool have_same_values(const Side *a, const Side *b)
{
    for (size_t i = 0; i < ROWS * COLUMNS; i++) {
        if (!a->values[i].bytes != !b->values[i].bytes || !span_equal(a->values[i], b->values[i]))
            return false;
    }
    return true;
}

Test(forms, any_plan_is_right_for_any_values)
{
    g_autoptr(Side) sender = side_new();
    g_autoptr(Side) receiver = side_new();
    for (size_t round = 0; round < 300; round++) {
        g_autoptr(GStringChunk) store = g_string_chunk_new(4096);
        make_values(sender, store);
        write_with_random_plans(sender);
        turn_around();
        cr_assert(read_columns(receiver) && have_same_values(sender, receiver), "round %zu", round);
    }
}

/* Damage to a packed batch mostly stops at zstd. This reaches the checks behind it. */
Test(forms, damaged_parameters_are_caught_or_give_other_values)
{
    size_t refused = 0, changed = 0;
    for (size_t round = 0; round < 400; round++) {
        g_autoptr(Side) sender = side_new();
        g_autoptr(Side) receiver = side_new();
        g_autoptr(GStringChunk) store = g_string_chunk_new(4096);
        make_values(sender, store);
        write_with_random_plans(sender);
        GString *head = streams.writer->head;
        head->str[roll(head->len)] = (char)roll(roll(2) ? 8 : 256);
        turn_around();
        if (read_columns(receiver))
            changed += !have_same_values(sender, receiver);
        else
            refused++;
    }
    cr_assert(refused > 100 && changed > 0, "%zu refused, %zu changed", refused, changed);
}
