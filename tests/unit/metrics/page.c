#include "common/metrics/page.h"

#include <criterion/criterion.h>

static void write_two_families(G_GNUC_UNUSED void *data, Metrics *metrics)
{
    metrics_family(metrics, "bytes_total", METRIC_COUNTER, "Bytes.");
    metrics_sample(metrics, 123456789012345, NULL);
    metrics_family(metrics, "done_ratio", METRIC_GAUGE, "Share.");
    metrics_sample(metrics, 0.1, "table", "t", "state", "", NULL);
}

Test(page, keeps_every_digit_of_a_count)
{
    g_autofree char *page = metrics_page(write_two_families, NULL);
    cr_assert_str_eq(page,
                     "# HELP bytes_total Bytes.\n# TYPE bytes_total counter\nbytes_total 123456789012345\n"
                     "# HELP done_ratio Share.\n# TYPE done_ratio gauge\n"
                     "done_ratio{table=\"t\",state=\"\"} 0.1\n");
}

static void write_odd_label(G_GNUC_UNUSED void *data, Metrics *metrics)
{
    metrics_family(metrics, "m", METRIC_GAUGE, "M.");
    metrics_sample(metrics, 1, "table", "\xff\xfeé\"\\\n\xc3", NULL);
}

Test(page, makes_any_bytes_a_label)
{
    g_autofree char *page = metrics_page(write_odd_label, NULL);
    cr_assert(g_str_has_suffix(page, "\nm{table=\"\\\\xff\\\\xfeé\\\"\\\\\\n\\\\xc3\"} 1\n"), "%s", page);
}
