/*
 * A managed run follows its source and its load objects: tables join it and leave it, where another run would be
 * refused for a changed schema. Nothing here changes the target.
 */
#pragma once

#include "agent-target/job.h"

/* Marks `released` the run's tables that the catalog lacks, or that now go elsewhere. */
void revision_mark(Job *job);

/*
 * Takes the released tables out of the run, and says whether there were any. Their destinations keep their rows,
 * unless other tables share one, which are then loaded again.
 */
MUST_CHECK bool revision_release(Job *job, bool *any, GError **error);
