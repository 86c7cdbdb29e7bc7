/*
 * The ranges that remain, bundled for one loader each: a large range, or many small tables, which then share a call.
 * A parcel is fetched as one leg, unless a slow connection makes it worth dividing. The feed's lock guards all this.
 */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/codec/codec.h"

typedef struct {
    Range *range;
    WireGetResponse *response;
    bool ends_range;
} Item;

void item_free(Item *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Item, item_free)

/* The memory that it takes. */
size_t item_bytes(const Item *item);

typedef struct {
    GPtrArray *ranges;
    uint64_t size_bytes;
    size_t prerequisites; /* How many of the first parcels must have been loaded before it. */
    GPtrArray *legs;      /* In the order of their rows. */
    guint current;        /* The leg whose items are taken next. */
    bool has_gap;         /* An earlier leg is broken, so they are thrown away. */
    bool taken;           /* Its loader has begun. */
    int64_t gained_bytes; /* By how much its items have grown since then. */
    Decoder *decoder;
} Parcel;

typedef enum {
    LEG_OPEN,
    LEG_WHOLE,  /* It has had all its rows, so the next leg goes on from it. */
    LEG_BROKEN, /* It has not, and never will. */
} LegState;

/* What one thread fetches of a parcel. */
typedef struct {
    Parcel *parcel;
    size_t next;       /* The first of the parcel's ranges that has not ended, */
    Rowid position;    /* and the rowid after which that goes on, or 0 for where the ledger has it. */
    uint32_t end_page; /* If not 0, the leg ends there, in the parcel's last range. */
    LegState state;
    GQueue items;
} Leg;

/* The parcels of a run, in the order in which they are to be loaded. */
GPtrArray *parcels_make(const Run *run, size_t jobs);

/*
 * The next item in the order of the rows, or NULL. Sets `*finished` if none will ever come, and adds to `*freed_bytes`
 * what the parcel no longer holds.
 */
Item *parcel_take(Parcel *parcel, bool *finished, size_t *freed_bytes);

/* Whether the parcel's loader has nothing to do until this leg gets an item. */
bool leg_is_awaited(const Leg *leg);

/* Whether any of its remaining ranges is wanted. */
bool leg_is_wanted(const Leg *leg);

/* Adds a read for each of its remaining ranges. */
void leg_add_reads(const Leg *leg, WireGetRequest *request);

/* Takes over a whole response to those, and moves past it. */
Item *leg_advance(Leg *leg, WireGetResponse *whole);

/* The pages that it has left, if it can be divided, and otherwise 0. */
uint32_t leg_divisible_pages(const Leg *leg, const WireCatalog *catalog);

/* Ends the leg where it stands, and shares those pages among `count` new legs, which are added to `unfetched`. */
void leg_divide(Leg *leg, uint32_t pages, uint32_t count, GQueue *unfetched);
