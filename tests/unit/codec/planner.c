#include "common/codec/planner.h"

#include <criterion/criterion.h>

#include "common/codec/codec.h"

enum {
    ROWS = 1000,
    /* Enough for several trials. */
    SLICES = 40,
};

/* The guess for scattered integers, after a start with serial ones, if each slice is said to take `size` bytes. */
static Guess guess_after_a_change(size_t size)
{
    static uint8_t bytes[4 * ROWS + SLACK_BYTES];
    static Span values[ROWS];
    static uint64_t numbers[ROWS];
    static Present present;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Slice slice = {ROWS, values, numbers};
    Planner *planner = planner_new();
    planner_start_table(planner, (const uint32_t[]){0}, 1);
    Guess guess = GUESS_NOTHING;
    for (size_t i = 0; i < SLICES; i++) {
        for (size_t row = 0; row < ROWS; row++) {
            big_endian_store(bytes + 4 * row, 4, i == 0 ? row : g_rand_int(random) % 4096);
            values[row] = (Span){bytes + 4 * row, 4};
        }
        column_gather(&slice, 0, &present);
        guess = planner_plan(planner, &slice, &present, CODEC_DEFAULT_EFFORT)->predictor.guess;
        planner_note_size(planner, &present, size);
    }
    planner_free(planner);
    return guess;
}

Test(planner, a_plan_stays_until_a_trial_beats_what_it_really_takes)
{
    cr_assert_eq(guess_after_a_change(ROWS), GUESS_PREVIOUS);
    cr_assert_eq(guess_after_a_change((size_t)2 * ROWS), GUESS_NOTHING);
}
