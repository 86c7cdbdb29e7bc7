/*
 * Makes tables equal to the source by removing and adding only the rows that differ. All missing rows are first
 * fetched into longhaul.Stage. Then tables that foreign keys link change in one transaction, with their bookkeeping.
 * Small tables without such links share transactions.
 */
#pragma once

#include "agent-target/job.h"

/* Repairs the job's differences. Tables whose rejected rows exceed a cap keep their old rows, and fail. */
MUST_CHECK bool repair_run(Job *job, GError **error);
