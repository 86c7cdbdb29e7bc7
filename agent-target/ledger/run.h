/* A run as the ledger records it, and what this process knows of it besides. */
#pragma once

#include "agent-target/managed/loads.h"
#include "agent-target/report/report.h"
#include "common/base/stop.h"
#include "common/pg/ranges.h"

typedef enum {
    RUN_LOADING,    /* It needs a lease. */
    RUN_FINISHING,  /* All rows are in, under one confirmed lease. Indexes and constraints remain. */
    RUN_DROPPING,   /* --recreate is removing what it created. */
    RUN_ENDED,      /* Nothing remains but what failed. */
    RUN_SUPERSEDED, /* A later run has taken over, or may take over, its tables. */
} RunState;

typedef enum {
    TABLE_IN_PROCESS,
    TABLE_COMPLETED,
    TABLE_FAILED,
} TableState;

typedef enum {
    STEP_PENDING,
    STEP_DONE,
    STEP_SKIPPED, /* The target has its own object. */
} StepState;

typedef struct Table Table;
typedef struct Run Run;
typedef struct Order Order;
typedef struct OrderNode OrderNode;

typedef struct {
    Table *table;
    uint32_t first_page, end_page; /* The last range has an end of 0, and is open. */
    GArray *cache;                 /* The newest rowids that were committed, ascending. */
    Digest digest;                 /* Of the rows loaded and queued. */
    uint64_t loaded;
    bool done;
} Range;

/* A varchar column that is narrower than the source's. */
typedef struct {
    size_t column, characters;
} LengthLimit;

struct Table {
    Run *run;
    int id;
    Longhaul__V1__Table__Kind kind;
    char *schema, *name, *quoted;
    char *dotted;                                       /* schema.table, as in properties. */
    const char *label;                                  /* For people. */
    char *destination, *scope, *column_list, *readback; /* SQL: see ledger_create.sql. */
    bool routed;     /* Its destination takes the rows of other tables too, as the root of its partition tree does. */
    bool redirected; /* Its load object gives it another name. */
    char *transform; /* What is dropped from its rows and computed for them, in words. Empty for nothing. */
    bool shaped;     /* One of those two holds, so the source's definition does not fit its destination. */
    bool as_text, must_empty, may_replace, analyzed;
    uint64_t rows_to_empty; /* With `must_empty`: those that Longhaul had loaded. */
    uint64_t size_bytes;
    _Atomic TableState state;
    GPtrArray *ranges;
    atomic_uint_least64_t errors; /* Open ReplQueue entries, with those about to be committed. */
    uint64_t waived;
    bool has_superseded; /* Entries from before it was reloaded, whose fate is not settled. */

    /* Known only under a lease. */
    const WireTable *source;
    const LoadObject *load;    /* NULL if it has none. */
    WireName *place;           /* The destination, */
    char *destination_label;   /* and its name for people. */
    GPtrArray *columns;        /* Of `source`: those that are fetched, */
    GPtrArray *inputs;         /* and those of them that only expressions read. */
    GString *select_list;      /* The others, as a list that gives the target's values as the source would send them. */
    GPtrArray *computed;       /* The names of the destination's columns that expressions fill. It ends with a NULL. */
    char *insert, *insert_end; /* Where COPY will not do: the SQL before and after a query for the fetched values. */
    char *creation;            /* SQL for a destination that is missing, and that no step creates. */
    GArray *length_limits;
    bool existed; /* The destination was there before this process looked. */
    bool truncatable;
    bool restart; /* Its ranges are new, and the ledger does not have them yet. */

    bool retransformed;      /* The rows at its destination are not those of this transform. */
    bool stale;              /* Its basis has moved. */
    char *foreign_basis;     /* The ids of other runs' tables in that, as an array's text. */
    atomic_bool lacks_basis; /* It is to be recorded before the first row. */
    bool released;           /* It is about to leave the run. */

    OrderNode *node;
    unsigned level; /* It waits only for tables of lower levels. */
    unsigned
        lateness; /* 1 if a check, and 2 if a generated column, of it or one that it waits for may read any table. */

    GPtrArray *column_differences; /* Between the two ends, in words. */

    bool compared;   /* A Difference covers it, so it is repaired and not loaded anew. */
    bool loses_rows; /* That repair removes some. */
    bool awaits_repair;
    bool outdated; /* That repair was given up, so its rows are not those of this lease. */
    uint64_t rows_removed, rows_added;

    atomic_bool given_up;
    const Table *_Atomic skipped_for; /* The table whose failure stopped it. */
    atomic_int_least64_t began_us;    /* When this process began to load it. */
    ReportTable *report;
    GPtrArray *index_steps;
};

typedef struct {
    int number;
    WireStep *wire;
    StepState state;
    bool displaced;  /* It is skipped because it needs the definition of a shaped table. */
    GError *failure; /* Of its last try. */
} Step;

struct Run {
    int id; /* 0 until the ledger has it. */
    RunState state;
    char *address, *export_name, *database_id;
    GPtrArray *patterns, *excludes; /* Each ends with a NULL that its length does not count. */
    bool no_owner;
    bool has_ended;  /* At some time since it began or was refreshed, so its tables may be in use. */
    bool read_only;  /* It is only compared, and no ledger has it. */
    bool reconciled; /* All that the ledger has of it holds under its lease. */
    char *lease, *snapshot_time, *search_path, *time_zone;
    GPtrArray *tables, *steps;
    GHashTable *by_name;

    Loads *loads;          /* NULL unless it is managed. */
    bool redefined;        /* They are not those that the ledger has. */
    bool steps_revised;    /* Nor are its steps. */
    GArray *released_ids;  /* Of the tables that it no longer has, and the ledger still does. */
    GPtrArray *left_out;   /* Of WireTable: what the source offers under the lease, and it does not take. */
    Order *order;          /* Known only under a lease. */
    const char *direct_db; /* For a direct copy, the connection string. */
    uint64_t max_errors;
    atomic_uint_least64_t errors; /* Of all its tables, as of run_count_errors and table_add_errors. */
};

Run *run_new(void);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Adds a table without ranges. */
Table *run_add_table(Run *run, const char *schema, const char *name, Longhaul__V1__Table__Kind kind);
Table *run_find_table(const Run *run, const char *schema, const char *name);

void run_release_table(Run *run, guint index);

/* The load object of one of the source's tables, or NULL. */
const LoadObject *run_find_load(const Run *run, const WireTable *source);

/* The patterns that ask the source for its tables. They belong to the run. */
GPtrArray *run_wanted_tables(const Run *run);

void run_count_errors(Run *run);

static inline bool run_has_too_many_errors(const Run *run)
{
    return run->errors > run->max_errors;
}

/* Takes over `wire`. */
Step *run_add_step(Run *run, WireStep *wire, StepState state);
bool run_has_pending(const Run *run, StepKind kind);

/* The tables that share each destination: arrays of them, in the run's order. */
GPtrArray *run_group_by_destination(const Run *run);

/*
 * The tables that want rows, by level. The largest go first, so that their indexes are built while the link is busy
 * with the others. Those whose constraints may read other tables follow in pg_dump's order, and then those whose
 * generated columns may.
 */
GPtrArray *run_loading_order(const Run *run);

/* That order, for sorting an array of tables. */
int table_compare_order(const void *first, const void *second);

/* Statements that give a transaction the source's settings, for the sake of expressions that rely on them. */
char *run_search_path_sql(const Run *run);
char *run_time_zone_sql(const Run *run);

Range *table_add_range(Table *table, uint32_t first_page, uint32_t end_page);
/* Replaces the table's ranges with new ones that are still to be read, or that count as read to their ends. */
void table_cut_ranges(Table *table, const WireCatalog *catalog, uint64_t jobs);
void table_cover_whole(Table *table, const WireCatalog *catalog, uint64_t jobs);

Range *table_range_of(const Table *table, Rowid rowid);
bool table_key_has(const Table *table, const WireColumn *column);

/* For people: where its rows go. */
const char *table_destination_label(const Table *table);

uint64_t table_rows_loaded(const Table *table);
uint64_t table_rows_read(const Table *table);

static inline bool table_is_large_objects(const Table *table)
{
    return table->kind == TABLE_KIND(LARGE_OBJECTS);
}

/* Whether more of its rows are wanted. */
static inline bool table_is_loading(const Table *table)
{
    return table->state == TABLE_IN_PROCESS && !table->given_up && !table->skipped_for;
}

static inline bool table_is_skipped(const Table *table)
{
    return table->skipped_for && table->state != TABLE_COMPLETED;
}

/* Whether its fetched columns cannot be read back from the target, so that only the ledger says what is there. */
static inline bool table_is_opaque(const Table *table)
{
    return table->inputs->len > 0 || table->run->direct_db;
}

/* For one that is routed: whether the run has all that belongs in its destination. */
static inline bool table_fills_destination(const Table *table)
{
    return table->source->whole_tree || (table->load && table->load->into && pattern_table(table->load->into));
}

static inline void table_add_errors(Table *table, int64_t count)
{
    table->errors += (uint64_t)count;
    table->run->errors += (uint64_t)count;
}

/* One that has ended without a row counts too. */
static inline bool range_is_begun(const Range *range)
{
    return range->done || range->cache->len > 0;
}

/* How much of its table the range has covered, from 0 to 1. */
double range_share(const Range *range);
double table_share(const Table *table);

/* Requests, in the table's format and columns, for all of it, for a range, and for what was read of a range. */
WireRead *table_read(const Table *table);
WireRead *range_read(const Range *range);
WireRead *range_read_so_far(const Range *range);

/* The rowid cache as the ledger and ReplControl hold it, and back. */
char *rowids_print(const GArray *rowids);
void rowids_parse(GArray *rowids, const char *text);
