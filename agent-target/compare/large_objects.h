/* How the target's large objects differ from the source's. Nothing here changes anything. */
#pragma once

#include "agent-target/job.h"

/* Each is an array of ascending OIDs. */
struct LargeObjectDifference {
    GArray *equal, *missing, *changed, *extra;
};

MUST_CHECK LargeObjectDifference *large_objects_compare(Job *job, GError **error);
void large_object_difference_free(LargeObjectDifference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LargeObjectDifference, large_object_difference_free)

/* The text of an SQL array of them. */
char *large_objects_array(const GArray *objects);
