#include "wires/idle_pools.h"

#include "support/clock.h"
#include "wires/wire_pool.h"

#include <stdatomic.h>

#define MOST_IN_PROCESS 32

/* A thread can close only its own pools. It keeps this many whatever the other threads have, or
 * threads that outnumber MOST_IN_PROCESS would reconnect for each request. */
#define LEAST_IN_THREAD 4

/* A budget has room for 4,096 members, and a sleeping worker cannot give its places up. So from
 * these numbers of members on, a worker keeps fewer idle pools of that name beside the latest:
 * first only those that have a connection, and then none. */
#define CROWDED 1024
#define OVERCROWDED 2048

/* Relaxed: it publishes no other memory. */
static atomic_uint idle_in_process;

/* Only drivers of wires are persistent. */
static bool is_idle(const lanepool_driver *driver)
{
    return driver->is_persistent && lanepool_wire_pool_of(driver)->is_idle;
}

static bool may_delete(const lanepool_driver *driver, const lanepool_driver *latest)
{
    return driver != latest && is_idle(driver) && !driver->running_chores;
}

static void delete_pool(lanepool_driver *driver)
{
    while (driver->slots) {
        lanepool_slot_free(driver, driver->slots);
    }
    lanepool_driver_delete(driver);
}

/* The least recently used pool, if there are too many. */
static lanepool_driver *find_surplus(const lanepool_driver *latest)
{
    lanepool_driver *oldest = NULL;
    uint32_t in_thread = 0;

    if (atomic_load_explicit(&idle_in_process, memory_order_relaxed) <= MOST_IN_PROCESS) {
        return NULL;
    }
    for (lanepool_driver *it = LANEPOOL_G(drivers); it; it = it->next) {
        in_thread += is_idle(it);
        if (may_delete(it, latest) && (!oldest || lanepool_wire_pool_of(it)->used_at <=
                                                      lanepool_wire_pool_of(oldest)->used_at)) {
            oldest = it;
        }
    }
    return in_thread > LEAST_IN_THREAD ? oldest : NULL;
}

static void make_room_in_budget(const lanepool_driver *latest)
{
    uint32_t members = 0;

    for (lanepool_driver *it = LANEPOOL_G(drivers), *next; it; it = next) {
        next = it->next;
        if (!may_delete(it, latest) || lp_pool_id(it->engine) != lp_pool_id(latest->engine)) {
            continue;
        }
        members = members ? members : lanepool_pool_members(latest->engine);
        if (members >= (lanepool_pool_permits(it->engine) ? OVERCROWDED : CROWDED)) {
            delete_pool(it);
        }
    }
}

void lanepool_idle_pools_add(lanepool_driver *driver)
{
    lanepool_wire_pool *pool = lanepool_wire_pool_of(driver);
    lanepool_driver *surplus;

    if (pool->is_idle) {
        return;
    }
    pool->is_idle = true;
    pool->used_at = lanepool_now();
    atomic_fetch_add_explicit(&idle_in_process, 1, memory_order_relaxed);
    /* After a fatal error abandoned frames may still use a pool. All go as the request ends. */
    if (CG(unclean_shutdown)) {
        return;
    }
    make_room_in_budget(driver);
    while ((surplus = find_surplus(driver))) {
        delete_pool(surplus);
    }
}

void lanepool_idle_pools_remove(lanepool_driver *driver)
{
    if (is_idle(driver)) {
        lanepool_wire_pool_of(driver)->is_idle = false;
        atomic_fetch_sub_explicit(&idle_in_process, 1, memory_order_relaxed);
    }
}
