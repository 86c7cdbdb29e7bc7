#include "agent-target/link/agent_origin.h"

typedef struct {
    Origin origin;
    const char *address;
    Credentials *credentials;
    RpcChannel **lanes;
    size_t lane_count;
} AgentOrigin;

static void connect_lane(Origin *origin, size_t lane)
{
    AgentOrigin *agent = (AgentOrigin *)origin;
    if (!agent->lanes[lane])
        agent->lanes[lane] = rpc_channel_new(agent->address, agent->credentials);
}

static void hang_up(Origin *origin, size_t lane)
{
    g_clear_pointer(&((AgentOrigin *)origin)->lanes[lane], rpc_channel_free);
}

static bool call_agent(Origin *origin, size_t lane, const RpcMethod *method, const void *request, RpcReceiver *receive,
                       void *data, const Stop *stop, GError **error)
{
    AgentOrigin *agent = (AgentOrigin *)origin;
    g_autoptr(GError) failure = NULL;
    connect_lane(origin, lane);
    if (rpc_stream(agent->lanes[lane], method, request, receive, data, stop, &failure))
        return true;
    /* A new channel connects at once, where the old one would keep to a back-off of its own. */
    if (error_is(failure, ERROR_UNAVAILABLE))
        hang_up(origin, lane);
    return error_pass(error, &failure);
}

static void free_agent(Origin *origin)
{
    AgentOrigin *agent = (AgentOrigin *)origin;
    for (size_t lane = 0; lane < agent->lane_count; lane++)
        hang_up(origin, lane);
    g_free(agent->lanes);
    credentials_free(agent->credentials);
    g_free(agent);
}

Origin *agent_origin_new(const char *address, const char *tls, size_t lane_count, GError **error)
{
    Credentials *credentials = credentials_load(tls, CREDENTIALS_TARGET, error);
    if (!credentials)
        return NULL;
    AgentOrigin *agent = g_new(AgentOrigin, 1);
    *agent = (AgentOrigin){{call_agent, connect_lane, free_agent, hang_up},
                           address,
                           credentials,
                           g_new0(RpcChannel *, lane_count),
                           lane_count};
    return &agent->origin;
}
