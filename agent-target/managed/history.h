/* What load objects remember of their last run: the entries of their `tables`. */
#pragma once

#include "agent-target/ledger/run.h"

/* States of tables that are in no run. */
#define HISTORY_HELD "held back"
#define HISTORY_LEFT_OVER "left over"

/* A table's name as the entries have it. */
char *history_name(const char *schema, const char *name);

bool history_has_state(const json_t *entry, const char *state);

void history_hold_back(LoadObject *object, const WireTable *table);

/* Brings each object's entries up to date with the run. */
void history_note_tables(const Run *run);

/* Appends a line for each table that is held back, and each partition that has gone from the source alone. */
void history_list_unsettled(const Loads *loads, GString *text);
