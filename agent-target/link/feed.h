/*
 * Fetches the ranges that remain, ahead of whoever loads them and in a bounded buffer. The ranges are bundled into
 * parcels, which parcel.h describes.
 */
#pragma once

#include "agent-target/link/source.h"

typedef struct Feed Feed;

/* Asks for the first rows of a first copy, ahead of the Open with that ticket. A tentative feed takes them over. */
void feed_anticipate(Link *link, const char *ticket, size_t jobs, uint32_t fetch_count);

/*
 * Starts a thread for each job. They fetch the parcels in order, and the parcels must be taken in that order.
 *
 * For a run that the ledger does not have yet, the feed is tentative. It then gives up as soon as any call has to be
 * tried again, since its own calls may be what keeps the source too busy for the others.
 */
Feed *feed_start(Source *source, const Run *run, size_t jobs, uint32_t fetch_count, Report *report);

/* Says that the ledger has the run now. Returns false if the feed has given up. */
bool feed_confirm(Feed *feed);

/* Stops the threads and frees the feed. Fails if the link or the lease did, which made every parcel end early. */
MUST_CHECK bool feed_finish(Feed *feed, GError **error);

/* The same where it does not matter how the feed has fared. */
void feed_abandon(Feed *feed);

size_t feed_parcel_count(const Feed *feed);

/* How many of the first parcels must have been loaded before this one. */
size_t feed_parcel_prerequisites(const Feed *feed, size_t parcel);

typedef enum {
    DELIVERY_ROWS,     /* More of the range follow. */
    DELIVERY_END,      /* These rows, which may be none, end the range. */
    DELIVERY_FAILED,   /* The source cannot read the range. */
    DELIVERY_LATE,     /* Nothing came in time. */
    DELIVERY_FINISHED, /* Nothing more of the parcel will come. */
} DeliveryKind;

typedef struct {
    DeliveryKind kind;
    Range *range;
    Digest digest;   /* Of the rows. */
    GError *failure; /* For DELIVERY_FAILED. The caller frees it. */
} Delivery;

/* Waits up to `timeout_ms` for the parcel's next batch, and replaces `batch` with it. One thread takes a parcel. */
MUST_CHECK bool feed_next(Feed *feed, size_t parcel, int64_t timeout_ms, Batch *batch, Delivery *delivery,
                          GError **error);
