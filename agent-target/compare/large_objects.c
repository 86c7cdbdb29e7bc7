#include "agent-target/compare/large_objects.h"

#include "agent-target/link/summaries.h"
#include "common/base/thread.h"
#include "common/pg/large_objects.h"

static GArray *list_target(Session *session, bool no_owner, GError **error)
{
    g_autoptr(PGresult) allowed =
        session_query(session, "SELECT has_table_privilege('pg_largeobject', 'SELECT') AS pages", NO_PARAMS, error);
    return allowed
        ? large_objects_list(session,
                             (LargeObjectAccess){"pg_largeobject_metadata", row_flag(first_row(allowed), "pages")},
                             no_owner, error)
        : NULL;
}

typedef struct {
    const Job *job;
    GArray *hashes;
    GError *error;
} SourceListing;

static void *list_source(void *data)
{
    SourceListing *listing = data;
    const Job *job = listing->job;
    listing->hashes = run_find_table(job->run, "pg_catalog", "pg_largeobject")->size_bytes > 0
        ? summaries_read_large_objects(job->source, job->run->no_owner, &listing->error)
        : g_array_new(false, false, sizeof(LargeObjectHash));
    return NULL;
}

LargeObjectDifference *large_objects_compare(Job *job, GError **error)
{
    SourceListing listing = {job};
    pthread_t lister = thread_start(list_source, &listing);
    g_autoptr(GArray) target = list_target(job->session, job->run->no_owner, error);
    pthread_join(lister, NULL);
    g_autoptr(GArray) source = listing.hashes;
    g_autoptr(GError) failure = listing.error;
    if (target && !source)
        error_pass(error, &failure);
    if (!target || !source)
        return NULL;
    LargeObjectDifference *difference = g_new(LargeObjectDifference, 1);
    *difference =
        (LargeObjectDifference){g_array_new(false, false, sizeof(Oid)), g_array_new(false, false, sizeof(Oid)),
                                g_array_new(false, false, sizeof(Oid)), g_array_new(false, false, sizeof(Oid))};
    for (guint i = 0, j = 0; i < source->len || j < target->len;) {
        const LargeObjectHash *there = i < source->len ? &g_array_index(source, LargeObjectHash, i) : NULL;
        const LargeObjectHash *here = j < target->len ? &g_array_index(target, LargeObjectHash, j) : NULL;
        if (there && here && there->object == here->object) {
            g_array_append_val(there->hash == here->hash ? difference->equal : difference->changed, there->object);
            i++;
            j++;
        } else if (there && (!here || there->object < here->object)) {
            g_array_append_val(difference->missing, there->object);
            i++;
        } else if (here) {
            g_array_append_val(difference->extra, here->object);
            j++;
        }
    }
    return difference;
}

void large_object_difference_free(LargeObjectDifference *difference)
{
    g_array_unref(difference->equal);
    g_array_unref(difference->missing);
    g_array_unref(difference->changed);
    g_array_unref(difference->extra);
    g_free(difference);
}

char *large_objects_array(const GArray *objects)
{
    GString *array = g_string_new("{}");
    for (guint i = 0; i < objects->len; i++)
        sql_array_add(array, NUMBER(g_array_index(objects, Oid, i)));
    return g_string_free(array, false);
}
