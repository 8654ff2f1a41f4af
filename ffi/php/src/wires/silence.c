#include "wires/silence.h"

#include "support/clock.h"
#include "support/slow_peers.h"
#include "wires/seam.h"
#include "wires/waits.h"
#include "wires/wire_pool.h"

/* However short a pool's timeout is, a sound server gets this long. */
#define SHORTEST_TEST_MS 500
#define SHORTEST_LOGIN_MS 1000
#define DAY_MS 86400000

/* Whether a login now may be that of the acquire which met the pool's last silence. That may first
 * have waited for the silent connection's permit. */
static bool follows_silence(const lanepool_wire_pool *pool)
{
    return pool->silent_at && (lanepool_now() - pool->silent_at) / 1000000 <
                                  lanepool_longest_reply_ms() + SHORTEST_LOGIN_MS;
}

/* Half of an acquire's time is for the test, and half for the login that may have to follow. */
static uint32_t half_of_timeout(const lanepool_wire_pool *pool, uint32_t shortest_ms)
{
    return pool->timeout_ms ? (uint32_t)MIN(MAX(pool->timeout_ms / 2, shortest_ms), DAY_MS)
                            : DAY_MS;
}

bool lanepool_wire_may_answer(const lanepool_driver *driver, lanepool_slot *slot)
{
    const lanepool_wire_pool *pool = lanepool_wire_pool_of(driver);
    const lanepool_wire_slot *own = slot->extra;

    if (UNEXPECTED(own->silence_seen != pool->silent_at)) {
        lanepool_set_linger(driver->engine, slot, LANEPOOL_DATABASE_LINGER_MS);
        return false;
    }
    /* After a silence, each wire that another worker sends may be silent too. */
    lanepool_wire_limit_replies(own->wire, follows_silence(pool)
                                               ? SHORTEST_TEST_MS
                                               : half_of_timeout(pool, SHORTEST_TEST_MS));
    return true;
}

void lanepool_wire_note_end(const lanepool_driver *driver, lanepool_slot *slot)
{
    const lanepool_wire *wire = lanepool_wire_of(slot);
    const uint32_t linger_ms = lanepool_wire_linger_ms(wire);

    if (linger_ms && !slot->inherited) {
        lanepool_set_linger(driver->engine, slot, linger_ms);
    }
    if (lanepool_wire_has_timed_out(wire)) {
        lanepool_wire_pool_of(driver)->silent_at = lanepool_now();
    }
}

uint64_t lanepool_login_deadline(const lanepool_driver *driver)
{
    const lanepool_wire_pool *pool = lanepool_wire_pool_of(driver);

    return follows_silence(pool)
               ? lanepool_now() + (uint64_t)half_of_timeout(pool, SHORTEST_LOGIN_MS) * 1000000
               : 0;
}

typedef struct opening {
    lanepool_client *client;
    lanepool_wire *wire;
} opening;

static void open_wire(void *data)
{
    opening *self = data;

    self->wire = lanepool_client_open(self->client);
}

lanepool_wire *lanepool_open_in_time(const lanepool_driver *driver, lanepool_client *client)
{
    const uint64_t deadline = lanepool_login_deadline(driver);
    opening self = {client, NULL};

    if (deadline) {
        lanepool_seam_hook_mysql_logins();
    }
    if (!lanepool_with_own_waits(false, deadline, open_wire, &self) && !self.wire) {
        client->ops->refuse(client, "Lanepool: the server answers neither on a pooled connection "
                                    "nor at a new login");
    }
    return self.wire;
}
