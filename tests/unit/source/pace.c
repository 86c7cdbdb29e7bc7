#include "agent-source/pace.h"

#include <criterion/criterion.h>

#include "common/codec/codec.h"

typedef struct {
    int64_t wait_per_work;
    bool behind, link_bound;
} Conditions;

static int review(Pace *pace, int times, Conditions conditions)
{
    for (int i = 0; i < times; i++) {
        WireRenewResponse response;
        pace_account(pace, 1000, 0, 1000 * conditions.wait_per_work);
        pace_review(pace, &(WireRenewRequest){.behind = conditions.behind, .link_bound = conditions.link_bound},
                    &response);
    }
    return pace_effort(pace);
}

Test(pace, effort_rises_while_calls_wait_for_the_link_and_falls_while_the_target_is_behind)
{
    Pace *pace = pace_new();
    cr_assert_eq(review(pace, 5, (Conditions){10, .link_bound = true}), CODEC_MAX_EFFORT);
    cr_assert_eq(review(pace, 2, (Conditions){10, .behind = true}), CODEC_MIN_EFFORT);
    pace_free(pace);
}

Test(pace, effort_holds_while_socket_buffers_hide_a_slow_link)
{
    Pace *pace = pace_new();
    cr_assert_eq(review(pace, 20, (Conditions){.link_bound = true}), CODEC_DEFAULT_EFFORT);
    cr_assert_eq(review(pace, 20, (Conditions){.behind = true, .link_bound = true}), CODEC_DEFAULT_EFFORT);
    pace_free(pace);
}

Test(pace, the_least_effort_is_slow_to_come_and_quick_to_go)
{
    Pace *pace = pace_new();
    cr_assert_eq(review(pace, 3, (Conditions){0}), CODEC_MIN_EFFORT + 1);
    cr_assert_eq(review(pace, 7, (Conditions){0}), CODEC_MIN_EFFORT);
    cr_assert_eq(review(pace, 1, (Conditions){.link_bound = true}), CODEC_MIN_EFFORT + 1);
    pace_free(pace);
}
