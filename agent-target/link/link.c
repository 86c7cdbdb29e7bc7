#include "agent-target/link/link.h"

#include "agent-target/direct/direct.h"
#include "agent-target/link/agent_origin.h"
#include "agent-target/link/set_origin.h"
#include "common/base/log.h"
#include "common/base/thread.h"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 5000,
    FIRST_CONTACT_MS = 1500,
    STALE_MS = 3000,
};

struct Link {
    const TargetOptions *options;
    Origin *origin;
    atomic_bool answered, down;
    atomic_uint_least64_t rate_limit;
    _Atomic Bottleneck bottleneck;
    atomic_int_least64_t bottleneck_set_ms;
};

/* One call's tries. */
typedef struct {
    Link *link;
    RpcReceiver *receive;
    void *data;
    int64_t began_ms, failing_since_ms, pause_ms;
} Tries;

static size_t count_lanes(const TargetOptions *options)
{
    return LINK_FIRST_JOB + (size_t)options->jobs;
}

static Origin *open_origin(const TargetOptions *options, GError **error)
{
    if (options->direct)
        return direct_new(options, count_lanes(options), error);
    if (options->from_file)
        return set_origin_new(options->from_file, options->db, error);
    return agent_origin_new(options->from, options->tls, count_lanes(options), error);
}

char *link_address(const TargetOptions *options)
{
    if (options->direct)
        return g_strconcat("--direct ", options->direct, NULL);
    return options->from_file ? g_canonicalize_filename(options->from_file, NULL) : g_strdup(options->from);
}

Link *link_new(const TargetOptions *options, GError **error)
{
    Origin *origin = open_origin(options, error);
    if (!origin)
        return NULL;
    Link *link = g_new0(Link, 1);
    link->options = options;
    link->origin = origin;
    link->rate_limit = (uint64_t)options->limit_rate;
    return link;
}

void link_free(Link *link)
{
    link->origin->free(link->origin);
    g_free(link);
}

void link_set_rate_limit(Link *link, uint64_t bytes_per_second)
{
    link->rate_limit = bytes_per_second;
}

uint64_t link_rate_limit(const Link *link)
{
    return link->rate_limit;
}

void link_set_bottleneck(Link *link, Bottleneck bottleneck)
{
    link->bottleneck_set_ms = now_ms();
    link->bottleneck = bottleneck;
}

Bottleneck link_bottleneck(const Link *link)
{
    /* The news of it comes over the link. */
    Bottleneck last = link->bottleneck;
    return last != BOTTLENECK_NONE && now_ms() - link->bottleneck_set_ms > STALE_MS ? BOTTLENECK_LINK : last;
}

bool link_has_other_snapshot(const Link *link, const char *lease)
{
    return link->origin->only_lease && !g_str_equal(link->origin->only_lease, lease);
}

bool link_is_down(const Link *link)
{
    return link->down;
}

void link_warm_up(Link *link)
{
    for (size_t lane = 0; link->origin->warm_up && lane < count_lanes(link->options); lane++)
        link->origin->warm_up(link->origin, lane);
}

void link_hang_up(Link *link, size_t lane)
{
    if (link->origin->hang_up)
        link->origin->hang_up(link->origin, lane);
}

void link_anticipate(Link *link, size_t lane, const WireGetRequest *request)
{
    if (link->origin->anticipate)
        link->origin->anticipate(link->origin, lane, request);
}

static bool note_response(void *data, void *response, GError **error)
{
    Tries *tries = data;
    tries->failing_since_ms = 0;
    tries->link->answered = true;
    if (atomic_exchange(&tries->link->down, false))
        log_info("the source answers again");
    return tries->receive(tries->data, response, error);
}

static bool try_once(Tries *tries, size_t lane, const RpcMethod *method, const void *request, const Stop *stop,
                     GError **error)
{
    Origin *origin = tries->link->origin;
    return origin->call(origin, lane, method, request, note_response, tries, stop, error);
}

/* Clears the error and waits, if another try may help and there is time for one. */
static bool pause_before_retry(Tries *tries, const Stop *stop, GError **error)
{
    Link *link = tries->link;
    if (!error_is(*error, ERROR_UNAVAILABLE) && !error_is(*error, ERROR_BUSY))
        return false;
    if (!link->answered) {
        if (now_ms() - tries->began_ms >= MIN(FIRST_CONTACT_MS, link->options->retry_for_ms))
            return false;
        g_clear_error(error);
        return stop_sleep(stop, FIRST_CONTACT_MS / 5, error);
    }
    if (!tries->failing_since_ms) {
        tries->failing_since_ms = now_ms();
        tries->pause_ms = FIRST_PAUSE_MS;
    }
    int64_t left_ms = link->options->retry_for_ms - (now_ms() - tries->failing_since_ms);
    if (left_ms <= 0)
        return error_wrap(error, "gave up after %g s", (double)link->options->retry_for_ms / 1000);
    if (!atomic_exchange(&link->down, true))
        log_warning("%s; trying again", (*error)->message);
    g_clear_error(error);
    int64_t pause_ms = MIN(tries->pause_ms, left_ms);
    tries->pause_ms = MIN(2 * tries->pause_ms, LONGEST_PAUSE_MS);
    return stop_sleep(stop, pause_ms, error);
}

bool link_stream(Link *link, size_t lane, const LinkCall *call, const Stop *stop, GError **error)
{
    Tries tries = {link, call->receive, call->data, now_ms()};
    bool done;
    do {
        void *request = call->request(call->data);
        done = !request || try_once(&tries, lane, call->method, request, stop, error);
        wire_free(request);
    } while (!done && pause_before_retry(&tries, stop, error));
    return done;
}

static bool keep_response(void *data, void *response, GError **error)
{
    (void)error;
    void **kept = data;
    wire_free(*kept);
    *kept = response;
    return true;
}

/* A response that arrived counts, even if the link broke before the call's status. */
static void *ask(Tries *tries, size_t lane, const RpcMethod *method, const void *request, const Stop *stop,
                 GError **error)
{
    void *response = NULL;
    g_autoptr(GError) failure = NULL;
    tries->receive = keep_response;
    tries->data = &response;
    if (try_once(tries, lane, method, request, stop, &failure) && !response)
        error_set(&failure, ERROR_MALFORMED, "the source agent sent no response");
    tries->data = NULL;
    if (!response)
        error_pass(error, &failure);
    return response;
}

void *link_ask(Link *link, const RpcMethod *method, const void *request, GError **error)
{
    Tries tries = {link, .began_ms = now_ms()};
    void *response;
    do
        response = ask(&tries, LINK_CONTROL, method, request, NULL, error);
    while (!response && pause_before_retry(&tries, NULL, error));
    return response;
}

void *link_ask_once(Link *link, size_t lane, const RpcMethod *method, const void *request, const Stop *stop,
                    GError **error)
{
    return ask(&(Tries){link}, lane, method, request, stop, error);
}
