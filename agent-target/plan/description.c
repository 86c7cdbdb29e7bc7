#include "agent-target/plan/description.h"

#include <inttypes.h>

#include "agent-target/compare/difference.h"
#include "agent-target/compare/large_objects.h"
#include "agent-target/schema/dropping.h"
#include "agent-target/schema/rebuilding.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"

static void append_line(GString *text, const char *line)
{
    g_autofree char *printable = log_printable(line);
    g_string_append_printf(text, "  %s\n", printable);
}

static void append_list(GString *text, const char *heading, const GPtrArray *lines)
{
    if (lines->len > 0)
        g_string_append_printf(text, "\n%s\n", heading);
    for (size_t i = 0; i < lines->len; i++)
        append_line(text, lines->pdata[i]);
}

static const char *action_on(const Table *table)
{
    if (table->must_empty && (table->existed || table_is_large_objects(table)))
        return "empty and load";
    if (table_rows_read(table) > 0)
        return "resume";
    return table->existed || table_is_large_objects(table) ? "load" : "create and load";
}

static void describe_tables(const Job *job, GString *text, GPtrArray *removals)
{
    g_autoptr(GPtrArray) tables = run_loading_order(job->run);
    g_autoptr(GHashTable) emptied = g_hash_table_new(g_str_hash, g_str_equal);
    uint64_t total_bytes = 0;
    if (tables->len == 0 || (job->syncing && tables->len == 1 && table_is_large_objects(tables->pdata[0])))
        return;
    g_string_append_printf(text, "Tables, in the order of loading:\n  %10s  %6s  %-15s  %s\n", "size", "ranges",
                           "action", "table");
    for (size_t i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        if (table_is_large_objects(table) && table->size_bytes == 0 && !table->must_empty)
            continue;
        bool routed = !g_str_equal(table->destination, table->quoted);
        g_autofree char *size = g_strdup_printf("%.1f MB", (double)table->size_bytes / 1e6);
        g_autofree char *line =
            g_strdup_printf("%10s  %6u  %-15s  %s%s%s", size, table->ranges->len, action_on(table), table->label,
                            routed ? " into " : "", routed ? table_destination_label(table) : "");
        append_line(text, line);
        g_autofree char *transform = g_strdup_printf("%37s%s", "", table->transform);
        if (*table->transform)
            append_line(text, transform);
        total_bytes += table->size_bytes;
        if (table->must_empty && table_is_large_objects(table))
            g_ptr_array_add(removals,
                            g_strdup("the large objects that Longhaul made, and those with the source's OIDs"));
        else if (table->must_empty && table->existed && g_hash_table_add(emptied, table->destination))
            g_ptr_array_add(removals,
                            g_strdup_printf("%s of %s",
                                            *table->source->condition ? "the configuration rows" : "every row",
                                            table->destination));
    }
    g_string_append_printf(text, "  %7.1f MB in all\n", (double)total_bytes / 1e6);
}

static void describe_repairs(const Job *job, GString *text, GPtrArray *written)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; job->differences && i < job->differences->len; i++) {
        const Difference *difference = job->differences->pdata[i];
        bool vast = difference->kind == DIFFERENCE_VAST;
        if (difference->kind == DIFFERENCE_NONE)
            continue;
        g_ptr_array_extend(written, difference->group, NULL, NULL);
        g_ptr_array_add(lines,
                        g_strdup_printf("%s: %" PRIu64 " rows removed, %" PRIu64 " added",
                                        table_destination_label(difference_table(difference)),
                                        vast ? difference->target.digest.rows : difference->extra.total,
                                        vast ? difference->source.digest.rows : difference->missing.total));
    }
    const LargeObjectDifference *objects = job->large_objects;
    if (objects && objects->missing->len + objects->changed->len + objects->extra->len > 0)
        g_ptr_array_add(lines,
                        g_strdup_printf("large objects: up to %u removed, %u replaced, %u added", objects->extra->len,
                                        objects->changed->len, objects->missing->len));
    append_list(text, "These would be repaired:", lines);
    if (job->syncing && job->differences && job->differences->len > 0 && lines->len == 0)
        g_string_append(text, "\nNo table that the target has loaded differs from the source.\n");
}

bool description_write(const Job *job, Plan plan, GString *text, GError **error)
{
    if (plan == PLAN_RECREATE) {
        g_autoptr(GPtrArray) drops = dropping_list(job->run);
        append_list(text, "This would run, and then everything would be copied again:", drops);
        return true;
    }
    g_autoptr(GPtrArray) removals = g_ptr_array_new_with_free_func(g_free);
    describe_tables(job, text, removals);
    size_t steps = 0;
    for (size_t i = 0; i < job->run->steps->len; i++)
        steps += ((const Step *)job->run->steps->pdata[i])->state == STEP_PENDING;
    g_string_append_printf(text, "\nSchema steps to run: %zu.\n", steps);

    g_autoptr(GPtrArray) written = plan_written_tables(job);
    size_t loaded = written->len;
    describe_repairs(job, text, written);
    g_autoptr(GPtrArray) suspensions = suspension_list(job->session, written, error);
    g_autoptr(PGresult) indexes = suspensions ? rebuilding_list(job->session, job->run, error) : NULL;
    if (!indexes)
        return false;
    suspension_add_statements(suspensions, indexes);
    append_list(text, "This would run before the load, and be undone after it:", suspensions);
    append_list(text, "This would be removed for good:", removals);
    if (removals->len == 0 && written->len == loaded)
        g_string_append(text, "\nNo rows would be removed.\n");
    return true;
}
