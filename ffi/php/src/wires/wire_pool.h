/* What every driver whose resources are wires does with them. */
#ifndef LANEPOOL_WIRE_POOL_H
#define LANEPOOL_WIRE_POOL_H

#include "driver/driver.h"
#include "support/wires.h"

/* The most statements that a wire may keep prepared. */
#define LANEPOOL_LARGEST_STATEMENT_CACHE 1000

/* Such a driver's `extra` begins with this. */
typedef struct lanepool_wire_pool {
    lanepool_key key;       /* equal in the pools that may exchange wires */
    uint64_t breaks;        /* how many of its connections have broken */
    lanepool_wire *pending; /* for the slot that is being made */
    bool is_idle;           /* see idle_pools.h */
    uint64_t used_at;       /* when it last became idle */
    uint64_t timeout_ms;    /* of its acquires; 0 is none */
    uint64_t silent_at;     /* when one of its connections last had no answer, or 0 */
} lanepool_wire_pool;

/* And each slot's `extra` with this. */
typedef struct lanepool_wire_slot {
    lanepool_wire *wire; /* NULL on SQLite */
    uint64_t breaks_seen;
    uint64_t silence_seen;
    bool has_signed; /* see orphans.h */
} lanepool_wire_slot;

static zend_always_inline lanepool_wire_pool *lanepool_wire_pool_of(const lanepool_driver *driver)
{
    return driver->extra;
}

static zend_always_inline lanepool_wire *lanepool_wire_of(const lanepool_slot *slot)
{
    return ((const lanepool_wire_slot *)slot->extra)->wire;
}

/* lanepool_driver_new(), for a driver whose wires suit the pools that have the same `key`. */
lp_status lanepool_wires_new_driver(const lp_config *config, const lanepool_key *key,
                                    zend_string *name, zend_object *owner,
                                    const lanepool_driver_ops *ops, lanepool_driver **result);

/* The functions of lanepool_driver_ops that have these names. The first is for a slot whose `extra`
 * has been allocated, and the second frees that. */
void lanepool_wires_attach(lanepool_driver *driver, lanepool_slot *slot);
void lanepool_wires_detach(lanepool_driver *driver, lanepool_slot *slot);
int lanepool_wires_descriptor(const lanepool_slot *slot, lp_hang_up *hang_up);
lp_status lanepool_wires_pack(lanepool_driver *driver, lp_op *op);
bool lanepool_wires_adopt(lanepool_driver *driver, lp_op *op);
bool lanepool_wires_test(lanepool_driver *driver, lp_op *op, bool asks_server);

/* Lets a PDO that has been made on a wire talk to the server. */
void lanepool_wires_begin_pdo_session(const lanepool_driver *driver, lanepool_wire *wire,
                                      uint32_t statement_cache);

/* The rest of `end_request`, once every lease has ended. */
bool lanepool_wires_end_request(lanepool_driver *driver);

/* Whether a connection that nobody is using has had no word from its server, such as its last. */
bool lanepool_wire_is_quiet(const lanepool_wire *wire);

/* Retires the connections of the pool's name, if this one's server seems no longer the primary. */
void lanepool_wire_check_primary(const lanepool_driver *driver, lanepool_wire *wire);

/* Ends a lease whose handle has been closed: sends the reset, or failing that closes the wire. */
void lanepool_wire_give_back(lanepool_driver *driver, lanepool_slot *slot);

#endif
