#include "tests/system/harness/link.h"

#include "tests/system/harness/agents.h"
#include "tests/system/harness/database.h"
#include "tests/system/harness/relay.h"
#include "tests/system/harness/test.h"

enum {
    BUFFER_BYTES = 65536,
    BURST_US = 50000,
    /* More than a handshake and a small catalog and schema take. */
    LIGHT_BYTES = 20000,
};

/* More than any test sends. */
static const uint64_t UNLIMITED = UINT64_MAX;

typedef struct {
    uint64_t bytes_per_second; /* 0 for no limit. */
    gint64 busy_until_us;
} Throttle;

typedef struct {
    uint64_t carried_bytes;
    bool slowed;
} Line;

static struct {
    Relay *relay;
    uint64_t passed_bytes, bytes_until_pause, slowed_bytes;
    Throttle all, one;
    bool black_hole;
} wan;

/* How many of `wanted` bytes the rate allows now. */
static uint64_t throttle(Throttle *rate, uint64_t wanted)
{
    if (rate->bytes_per_second == 0)
        return wanted;
    gint64 now_us = g_get_monotonic_time();
    rate->busy_until_us = CLAMP(rate->busy_until_us, now_us - BURST_US, now_us);
    uint64_t allowed = MIN(wanted, (uint64_t)(now_us - rate->busy_until_us) * rate->bytes_per_second / G_USEC_PER_SEC);
    rate->busy_until_us += (gint64)(allowed * G_USEC_PER_SEC / rate->bytes_per_second);
    return allowed;
}

static bool rows_have_passed(void)
{
    return wan.passed_bytes > LIGHT_BYTES;
}

static void gate(Connection *connection)
{
    connection->frozen = wan.black_hole;
    if (wan.black_hole)
        return;
    uint64_t up = flow_waiting(&connection->up);
    Line *line = connection->state = connection->state ? connection->state : g_new0(Line, 1);
    uint64_t spared = rows_have_passed() ? LIGHT_BYTES - MIN(line->carried_bytes, LIGHT_BYTES) : 0;
    uint64_t down = throttle(&wan.all, MIN(flow_waiting(&connection->down), MAX(wan.bytes_until_pause, spared)));
    line->slowed |= wan.one.bytes_per_second && wan.slowed_bytes == 0 && line->carried_bytes > LIGHT_BYTES;
    if (line->slowed) {
        down = throttle(&wan.one, down);
        wan.slowed_bytes = line->carried_bytes + down;
    }
    line->carried_bytes += down;
    connection->up.cleared += up;
    connection->down.cleared += down;
    wan.bytes_until_pause -= MIN(down, wan.bytes_until_pause);
    wan.passed_bytes += up + down;
}

static Relay *relay(void)
{
    if (!wan.relay) {
        wan.bytes_until_pause = UNLIMITED;
        wan.relay = relay_start(serve_port(), gate, BUFFER_BYTES);
    }
    return wan.relay;
}

void link_pause_after(uint64_t bytes)
{
    RELAY_LOCKED(relay());
    wan.bytes_until_pause = bytes;
}

static bool is_paused(void)
{
    RELAY_LOCKED(relay());
    return wan.bytes_until_pause == 0;
}

void link_wait_paused(void)
{
    wait_until(is_paused());
    if (link_bytes() > LIGHT_BYTES)
        wait_until(sql_number(TARGET, "SELECT to_regclass('longhaul.Run') IS NOT NULL"));
}

void link_black_hole(void)
{
    RELAY_LOCKED(relay());
    wan.black_hole = true;
}

void link_resume(void)
{
    RELAY_LOCKED(relay());
    wan.black_hole = false;
    wan.bytes_until_pause = UNLIMITED;
}

void link_reset(void)
{
    RELAY_LOCKED(relay());
    relay_cut_all(wan.relay);
}

void link_throttle(uint64_t bytes_per_second)
{
    RELAY_LOCKED(relay());
    wan.all.bytes_per_second = bytes_per_second;
}

void link_slow_one(uint64_t bytes_per_second)
{
    RELAY_LOCKED(relay());
    wan.one.bytes_per_second = bytes_per_second;
}

uint64_t link_slowed_bytes(void)
{
    RELAY_LOCKED(relay());
    return wan.slowed_bytes;
}

uint64_t link_bytes(void)
{
    RELAY_LOCKED(relay());
    return wan.passed_bytes;
}

int link_port(void)
{
    return wan.relay ? relay_port(wan.relay) : 0;
}
