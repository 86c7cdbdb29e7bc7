/* Calls to the source, which are made again for as long as --retry-for allows. */
#pragma once

#include "agent-target/options.h"
#include "common/rpc/client.h"

typedef struct Link Link;

/* Each lane is for one thread at a time. Job N has the lane LINK_FIRST_JOB + N. */
enum {
    LINK_CONTROL,
    LINK_RENEWAL,
    LINK_FIRST_JOB
};

/* Where the options say that the rows come from, as the ledger records it. */
char *link_address(const TargetOptions *options);

/* Opens the origin that the options name. They must outlive the link. */
MUST_CHECK Link *link_new(const TargetOptions *options, GError **error);
void link_free(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)

/* Begins to connect all lanes, so that they are ready when the first rows are wanted. */
void link_warm_up(Link *link);

/* Closes the connection of a lane that has no call. Its next call makes a new one. */
void link_hang_up(Link *link, size_t lane);

/*
 * Sends a request with an anticipation, or with NULL calls one off. The lane's next call takes over its responses if
 * they answer that call, and otherwise calls it off.
 */
void link_anticipate(Link *link, size_t lane, const WireGetRequest *request);

/* Caps the bytes a second that the source sends over all lanes, within about a second. 0 lifts the cap. */
void link_set_rate_limit(Link *link, uint64_t bytes_per_second);
uint64_t link_rate_limit(const Link *link);

/* What held the rows up over the last second or so. */
typedef enum {
    BOTTLENECK_NONE, /* No rows are being fetched. */
    BOTTLENECK_LINK,
    BOTTLENECK_RATE_LIMIT,
    BOTTLENECK_SOURCE,
    BOTTLENECK_TARGET,
} Bottleneck;

void link_set_bottleneck(Link *link, Bottleneck bottleneck);
Bottleneck link_bottleneck(const Link *link);

/* Whether the origin can never give the snapshot of that lease, as a set file with other contents cannot. */
bool link_has_other_snapshot(const Link *link, const char *lease);

/* Whether calls are failing and being tried again. */
bool link_is_down(const Link *link);

typedef struct {
    const RpcMethod *method;
    /* Makes the request for each try, for wire_free, from what `receive` has got so far. NULL if that is all. */
    void *(*request)(void *data);
    RpcReceiver *receive;
    void *data;
} LinkCall;

/*
 * Makes a call until it succeeds. Until the agent has answered once it tries only for a moment, so that a wrong
 * address shows at once.
 */
MUST_CHECK bool link_stream(Link *link, size_t lane, const LinkCall *call, const Stop *stop, GError **error);

/* The same on the control lane, for a call with one response. Returns that, for wire_free. */
MUST_CHECK void *link_ask(Link *link, const RpcMethod *method, const void *request, GError **error);

/* link_ask with one try. */
MUST_CHECK void *link_ask_once(Link *link, size_t lane, const RpcMethod *method, const void *request, const Stop *stop,
                               GError **error);
