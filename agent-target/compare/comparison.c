#include "agent-target/compare/comparison.h"

#include "agent-target/compare/listing.h"
#include "agent-target/sql.h"
#include "common/base/thread.h"

typedef struct {
    Job *job;
    Pool *pool;
} Comparison;

static WireRead *read_of_range(const void *range)
{
    return range_read_so_far(range);
}

bool comparison_read_source(Job *job, const GPtrArray *differences, bool remember, GError **error)
{
    g_autoptr(GPtrArray) ranges = g_ptr_array_new();
    for (size_t i = 0; i < differences->len; i++)
        g_ptr_array_extend(ranges, ((Difference *)differences->pdata[i])->ranges, NULL, NULL);
    g_autofree Tally *tallies = g_new(Tally, ranges->len);
    if (!summaries_read_tallies(job->source, ranges, read_of_range, (size_t)job->options->jobs, remember, tallies,
                                error))
        return false;
    for (size_t i = 0, next = 0; i < differences->len; i++) {
        Difference *difference = differences->pdata[i];
        for (size_t j = 0; j < difference->ranges->len; j++, next++) {
            difference->source_digests[j] = tallies[next].digest;
            tally_merge(&difference->source, &tallies[next]);
        }
    }
    return true;
}

static bool tally_part(void *context, void *item, Session *session, GError **error)
{
    const Rosters *rosters = ((const Comparison *)context)->job->rosters;
    Part *part = item;
    g_autoptr(Roster) roster = rosters ? roster_new(rosters->file) : NULL;
    Tallying tallying = {.roster = roster};
    g_autoptr(GError) failure = NULL;
    if (!difference_scan_part(part, session, scan_into_tally, &tallying, &failure)
        && !error_has_sqlstate(failure, "22")) {
        error_wrap(&failure, "could not read %s", part->leaf->name);
        return error_pass(error, &failure);
    }
    part->digest = tallying.tally.digest;
    if (roster && !failure && roster_finish(roster))
        part->roster = g_steal_pointer(&roster);
    LOCKED(&part->difference->mutex);
    part->difference->target_unreadable |= failure != NULL;
    tally_merge(&part->difference->target, &tallying.tally);
    return true;
}

static bool tally_target(void *context, void *item, Session *session, GError **error)
{
    Comparison *comparison = context;
    const GPtrArray *differences = item;
    g_autofree char *destinations = differences_list_destinations(differences);
    g_autoptr(PGresult) leaves = session_query(session, SQL_LEAVES, PARAMS(destinations), error);
    FOR_ROWS(row, leaves) {
        Difference *difference = differences->pdata[row_number(row, "place") - 1];
        Leaf *leaf = g_new(Leaf, 1);
        *leaf = (Leaf){row_copy(row, "name"), g_array_new(false, false, sizeof(Rowid))};
        g_ptr_array_add(difference->leaves, leaf);
        uint64_t pages = (uint64_t)row_number(row, "pages");
        uint64_t count =
            ranges_count((uint64_t)row_number(row, "size_bytes"), pages, (uint64_t)comparison->job->options->jobs);
        for (uint64_t i = 0; i < count; i++) {
            Part *part = g_new(Part, 1);
            *part = (Part){difference, leaf, ranges_boundary(pages, i, count), ranges_boundary(pages, i + 1, count)};
            g_ptr_array_add(difference->parts, part);
            pool_add(comparison->pool, tally_part, part);
        }
    }
    return leaves != NULL;
}

bool comparison_run(Job *job, const GPtrArray *differences, bool source_is_read, bool exhaustive, GError **error)
{
    if (!job->verifying && !job->rosters && !(job->rosters = rosters_begin(job->session, error)))
        return false;
    Comparison comparison = {job};
    g_autoptr(Pool) pool = comparison.pool =
        pool_new_for_reading(job->options->db, (size_t)job->options->jobs, &comparison);
    pool_add(pool, tally_target, (void *)differences);
    return (source_is_read || comparison_read_source(job, differences, job->rosters != NULL, error))
        && pool_wait(pool, error) && listing_run(job, pool, differences, exhaustive, error);
}
