#include "common/codec/roster.h"

#include <criterion/criterion.h>

enum {
    ROWS = 10000, /* Several chunks. */
    DISTINCT = 7000,
};

static Batch *make_rows(void)
{
    Batch *batch = batch_new();
    for (uint32_t row = 0; row < ROWS; row++) {
        g_string_append_printf(batch->data, "%u", row % DISTINCT);
        batch_end_row(batch, rowid_make(row / 100, row % 100 + 1));
    }
    return batch;
}

static Roster *make_roster(RosterFile *file, const Batch *rows, bool *whole)
{
    Roster *roster = roster_new(file);
    Tally tally = {0};
    roster_tally_rows(roster, &tally, rows);
    cr_assert(digest_equal(tally.digest, digest_of_rows(rows, 0, rows->count)));
    *whole = roster_finish(roster);
    return roster;
}

Test(roster, fills_a_sketch_as_the_rows_of_any_span_would)
{
    g_autoptr(Batch) rows = make_rows();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    RosterFile *file = roster_file_new();
    bool whole;
    Roster *roster = make_roster(file, rows, &whole);
    cr_assert(whole);
    for (int round = 0; round < 20; round++) {
        size_t first = (size_t)g_rand_int_range(random, 1, ROWS);
        size_t end = (size_t)g_rand_int_range(random, (int)first, ROWS) + 1;
        g_autoptr(Batch) part = batch_new();
        batch_append(part, rows, first, end);
        g_autoptr(Sketch) read = sketch_new((SketchShape){4, 0, 1}, NULL),
                          recalled = sketch_new(sketch_shape(read), NULL);
        sketch_add_rows(read, part);

        cr_assert(roster_fill_sketch((RosterSpan){roster, rows->rows[first - 1].rowid, rows->rows[end - 1].rowid},
                                     recalled, NULL));

        uint8_t cells[2][4 * SKETCH_CELL_BYTES];
        sketch_pack(read, 0, 4, cells[0]);
        sketch_pack(recalled, 0, 4, cells[1]);
        cr_assert_arr_eq(cells[0], cells[1], sizeof cells[0]);
    }
    roster_free(roster);
    roster_file_free(file);
}

Test(roster, picks_a_row_only_as_often_as_it_is_wanted)
{
    g_autoptr(Batch) rows = make_rows();
    RosterFile *file = roster_file_new();
    bool whole;
    Roster *roster = make_roster(file, rows, &whole);
    g_auto(Fingerprints) wanted = {0};
    fingerprints_add(&wanted, fingerprint_of_row(rows, 5), 1);
    fingerprints_add(&wanted, fingerprint_of_row(rows, 6), 3);
    g_autoptr(GArray) rowids = g_array_new(false, false, sizeof(Rowid));

    cr_assert(roster_pick((RosterSpan){roster, 0, UINT64_MAX}, &wanted, rowids, NULL));

    Rowid expected[] = {rows->rows[5].rowid, rows->rows[6].rowid, rows->rows[DISTINCT + 6].rowid};
    cr_assert_eq(rowids->len, G_N_ELEMENTS(expected));
    cr_assert_arr_eq(rowids->data, expected, sizeof expected);
    cr_assert_eq(wanted.total, 1);
    roster_free(roster);
    roster_file_free(file);
}

Test(roster, of_a_discarded_file_fails_rather_than_giving_fewer_rows)
{
    g_autoptr(Batch) rows = make_rows();
    RosterFile *file = roster_file_new();
    bool whole;
    Roster *early = make_roster(file, rows, &whole);
    g_autoptr(Sketch) sketch = sketch_new((SketchShape){4, 0, 1}, NULL);
    g_autoptr(GError) error = NULL;

    roster_file_discard(file);

    roster_free(make_roster(file, rows, &whole));
    cr_assert_not(whole);
    cr_assert_not(roster_fill_sketch((RosterSpan){early, 0, UINT64_MAX}, sketch, &error));
    cr_assert(error_is(error, ERROR_FAILED));
    roster_free(early);
    roster_file_free(file);
}
