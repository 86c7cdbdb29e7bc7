#include "agent-source/pace.h"

#include <criterion/criterion.h>

#include "common/codec/codec.h"

typedef struct {
    int64_t wait_per_work;
    bool behind, link_bound;
    uint64_t bytes;
} Conditions;

static int review(Pace *pace, int times, Conditions conditions)
{
    static int64_t seconds;
    for (int i = 0; i < times; i++) {
        WireRenewResponse response;
        pace_account(pace, (Spending){conditions.bytes, 1000, 0, 1000 * conditions.wait_per_work});
        pace_review(pace, &(WireRenewRequest){.behind = conditions.behind, .link_bound = conditions.link_bound},
                    g_get_monotonic_time() + ++seconds * G_USEC_PER_SEC, &response);
    }
    return pace_effort(pace);
}

Test(pace, effort_rises_while_calls_wait_for_the_link_and_falls_while_the_target_is_behind)
{
    Pace *pace = pace_new();
    cr_assert_eq(review(pace, 9, (Conditions){10, .link_bound = true}), CODEC_MAX_EFFORT - 1);
    cr_assert_eq(review(pace, 1, (Conditions){20, .link_bound = true}), CODEC_MAX_EFFORT);
    cr_assert_eq(review(pace, 2, (Conditions){10, .behind = true}), CODEC_MIN_EFFORT);
    pace_free(pace);
}

Test(pace, effort_does_not_rise_while_a_connection_still_gathers_speed)
{
    Pace *pace = pace_new();
    Conditions waiting = {20, .link_bound = true, .bytes = 100000};
    for (int i = 0; i < 6; i++) {
        waiting.bytes *= 2;
        cr_assert_eq(review(pace, 2, waiting), CODEC_DEFAULT_EFFORT);
    }
    cr_assert_eq(review(pace, 3, waiting), CODEC_MAX_EFFORT);
    pace_free(pace);
}

Test(pace, effort_holds_while_socket_buffers_hide_a_slow_link)
{
    Pace *pace = pace_new();
    cr_assert_eq(review(pace, 20, (Conditions){.link_bound = true}), CODEC_DEFAULT_EFFORT);
    cr_assert_eq(review(pace, 20, (Conditions){.behind = true, .link_bound = true}), CODEC_DEFAULT_EFFORT);
    pace_free(pace);
}

Test(pace, the_least_effort_is_tried_soon_and_less_often_each_time_that_the_link_cannot_carry_it)
{
    Pace *pace = pace_new();
    cr_assert_eq(review(pace, 1, (Conditions){0}), CODEC_DEFAULT_EFFORT);
    cr_assert_eq(review(pace, 1, (Conditions){0}), CODEC_MIN_EFFORT);
    for (int patience = 6; patience < 60; patience *= 3) {
        cr_assert_eq(review(pace, 1, (Conditions){.link_bound = true}), CODEC_MIN_EFFORT + 1);
        cr_assert_eq(review(pace, patience - 1, (Conditions){0}), CODEC_MIN_EFFORT + 1);
        cr_assert_eq(review(pace, 1, (Conditions){0}), CODEC_MIN_EFFORT);
    }
    pace_free(pace);
}
