/* How the feed sees a slow link or a slow connection, and divides a parcel. */
#include <criterion/criterion.h>

#include "agent-target/link/backlog.h"
#include "agent-target/link/parcel.h"
#include "agent-target/link/straggling.h"

static const int64_t SECOND_US = G_USEC_PER_SEC;

Test(backlog, shows_whatever_the_clocks_say_and_however_they_drift)
{
    Backlog backlog = BACKLOG_INIT;
    cr_assert(backlog_review(&backlog, SECOND_US), "nothing has come yet");
    int64_t now_us = 0;
    uint64_t sent_us = 0;
    for (int64_t second = 1; second < 100000; second++) {
        now_us = second * (SECOND_US + 50);
        sent_us = (uint64_t)((second + 7777) * SECOND_US);
        cr_assert_not(backlog_note(&backlog, 1, sent_us, now_us));
    }
    cr_assert_not(backlog_review(&backlog, now_us));

    cr_assert(backlog_note(&backlog, 10, sent_us, now_us + SECOND_US));
    cr_assert_not(backlog_note(&backlog, 9, 0, now_us + SECOND_US));
    cr_assert(backlog_review(&backlog, now_us + SECOND_US));
}

/* After a second in which it got 100 pages, at a quarter of the link's usual rate. */
static Handover review(uint32_t pages_left, uint32_t busy_lanes, uint32_t idle_lanes, bool queued)
{
    Stride stride = {0};
    Arrival arrival = {SECOND_US, 1, queued, pages_left + 100, busy_lanes, idle_lanes, 4};
    cr_assert(stride_review(&stride, arrival).legs == 0);
    arrival.now_us += SECOND_US;
    arrival.bytes = SECOND_US;
    arrival.pages_left = pages_left;
    return stride_review(&stride, arrival);
}

Test(straggling, takes_much_to_do_and_a_link_with_room)
{
    cr_assert(review(500, 1, 3, true).legs > 0);
    cr_assert(review(50, 1, 3, true).legs == 0, "it is nearly done");
    cr_assert(review(500, 4, 3, true).legs == 0, "the link is full");
    cr_assert(review(500, 1, 3, false).legs == 0, "the source is what is slow");
    cr_assert(review(5000, 1, 0, true).legs == 0, "no other lane is free");
}

Test(straggling, opens_a_new_connection_only_for_a_long_share)
{
    Handover brief = review(500, 1, 3, true), lasting = review(5000, 1, 3, true);
    cr_assert(brief.legs == 3 && !brief.rejoins);
    cr_assert(lasting.legs == 4 && lasting.rejoins);
    cr_assert(review(500, 1, 1, true).legs == 0, "one other lane would be no faster");
}

static void deliver(Leg *leg, uint32_t page, bool more)
{
    WireGetResponse *response = wire_get_response_new();
    response->status = more ? GET_STATUS(MORE) : GET_STATUS(END);
    WIRE_ADD(response, rowids, wire_rowid(rowid_make(page, 1)));
    g_queue_push_tail(&leg->items, leg_advance(leg, response));
}

/* The page of each item that can be taken, with "!" if it ends the range, and then "." if no more will come. */
static char *take_all(Parcel *parcel)
{
    GString *taken = g_string_new(NULL);
    bool finished;
    size_t freed_bytes = 0;
    for (Item *item; (item = parcel_take(parcel, &finished, &freed_bytes)); item_free(item))
        g_string_append_printf(taken, "%u%s ", item->response->rowids[0]->page, item->ends_range ? "!" : "");
    return g_string_free(g_string_append(taken, finished ? "." : ""), false);
}

static char *divide_and_take(LegState second_leg)
{
    g_autoptr(Run) run = run_new();
    table_add_range(run_add_table(run, "public", "t", TABLE_KIND(ORDINARY)), 0, 0);
    g_autoptr(GPtrArray) parcels = parcels_make(run, 1);
    Parcel *parcel = parcels->pdata[0];
    GQueue unfetched = G_QUEUE_INIT;
    deliver(parcel->legs->pdata[0], 10, true);
    leg_divide(parcel->legs->pdata[0], 90, 2, &unfetched);
    Leg *first = parcel->legs->pdata[0], *second = g_queue_pop_head(&unfetched), *third = g_queue_pop_head(&unfetched);
    cr_assert(second->position == rowid_make(10, 1) && second->end_page == 55);
    cr_assert(third->position == rowid_make(55, 0) && third->end_page == 0);

    deliver(third, 99, false);
    deliver(second, 54, second_leg != LEG_WHOLE);
    first->state = third->state = LEG_WHOLE;
    second->state = second_leg;
    char *taken = take_all(parcel);
    cr_assert_eq(third->items.length, second_leg == LEG_OPEN);
    return taken;
}

Test(parcel, gives_the_rows_of_its_legs_in_order_and_none_after_a_gap)
{
    g_autofree char *whole = divide_and_take(LEG_WHOLE), *open = divide_and_take(LEG_OPEN),
                    *broken = divide_and_take(LEG_BROKEN);
    cr_assert_str_eq(whole, "10 54 99! .");
    cr_assert_str_eq(open, "10 54 ");
    cr_assert_str_eq(broken, "10 54 .");
}
