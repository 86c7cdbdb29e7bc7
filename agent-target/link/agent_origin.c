#include "agent-target/link/agent_origin.h"

typedef struct {
    RpcChannel *channel;
    RpcCall *anticipation;
} Lane;

typedef struct {
    Origin origin;
    const char *address;
    Credentials *credentials;
    Lane *lanes;
    size_t lane_count;
} AgentOrigin;

static void connect_lane(Origin *origin, size_t lane)
{
    AgentOrigin *agent = (AgentOrigin *)origin;
    if (!agent->lanes[lane].channel)
        agent->lanes[lane].channel = rpc_channel_new(agent->address, agent->credentials);
}

static void anticipate(Origin *origin, size_t index, const WireGetRequest *request)
{
    Lane *lane = &((AgentOrigin *)origin)->lanes[index];
    g_clear_pointer(&lane->anticipation, rpc_call_free);
    if (!request)
        return;
    connect_lane(origin, index);
    lane->anticipation = rpc_call_start(lane->channel, &RPC_GET, request);
}

static void hang_up(Origin *origin, size_t lane)
{
    anticipate(origin, lane, NULL);
    g_clear_pointer(&((AgentOrigin *)origin)->lanes[lane].channel, rpc_channel_free);
}

typedef struct {
    const void *request;
    RpcReceiver *receive;
    void *data;
    bool adopted; /* The anticipation has turned out to answer that request. */
} Adoption;

static bool receive_anticipated(void *data, void *response, GError **error)
{
    Adoption *adoption = data;
    const WireGetRequest *anticipated = ((const WireGetResponse *)response)->anticipated;
    adoption->adopted = adoption->adopted || (anticipated && wire_equal(anticipated, adoption->request));
    if (adoption->adopted)
        return adoption->receive(adoption->data, response, error);
    wire_free(response);
    return error_set(error, ERROR_STOPPED, "other rows were anticipated");
}

static bool call_on_lane(Lane *lane, const RpcMethod *method, Adoption wanted, const Stop *stop, GError **error)
{
    g_autoptr(RpcCall) call = g_steal_pointer(&lane->anticipation);
    g_autoptr(GError) failure = NULL;
    bool done = call && method == &RPC_GET && rpc_call_finish(call, receive_anticipated, &wanted, stop, &failure);
    if (wanted.adopted)
        return done || error_pass(error, &failure);
    g_clear_pointer(&call, rpc_call_free);
    call = rpc_call_start(lane->channel, method, wanted.request);
    return rpc_call_finish(call, wanted.receive, wanted.data, stop, error);
}

static bool call_agent(Origin *origin, size_t lane, const RpcMethod *method, const void *request, RpcReceiver *receive,
                       void *data, const Stop *stop, GError **error)
{
    g_autoptr(GError) failure = NULL;
    connect_lane(origin, lane);
    if (call_on_lane(&((AgentOrigin *)origin)->lanes[lane], method, (Adoption){request, receive, data}, stop, &failure))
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
    *agent = (AgentOrigin){{call_agent, connect_lane, free_agent, hang_up, anticipate},
                           address,
                           credentials,
                           g_new0(Lane, lane_count),
                           lane_count};
    return &agent->origin;
}
