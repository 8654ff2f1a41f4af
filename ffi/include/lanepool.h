/*
 * Lanepool: a bounded, lock-free resource pool.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * A pool has one of two forms. With `create` set in its config it is in the
 * callback form, and the library calls you. Without, it is in the step form:
 * the lp_op_* functions tell you what to do next, and nothing is called back.
 *
 * Outputs are written only on success. Misuse returns a status and changes
 * nothing. The ABI only grows: no number, field or function changes meaning.
 */
#ifndef LANEPOOL_H
#define LANEPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LP_ABI_VERSION 1

/* The largest `max_size`. */
#define LP_MAX_SIZE 1048576

/* Timeouts, in place of a number of milliseconds. */
#define LP_NO_WAIT UINT64_C(0)
#define LP_FOREVER UINT64_MAX

typedef int32_t lp_status;

enum {
    LP_OK = 0,

    /* Why an acquire gave no lease. */
    LP_SATURATED = 1,        /* a try found no capacity */
    LP_TIMEOUT = 2,          /* the wait ran out */
    LP_CLOSED = 3,           /* the pool is closed */
    LP_CREATE_FAILED = 4,    /* the resource could not be made */
    LP_DEADLOCK = 5,         /* an unlimited wait, while this thread holds every pinned slot */
    LP_TOO_MANY_WAITERS = 6, /* the queue is full */
    LP_CANCELLED = 7,        /* lp_op_abort ended the operation */

    /* Misuse. */
    LP_NULL_ARGUMENT = 30,
    LP_BAD_ARGUMENT = 31,  /* for a config, lp_config_check names the cause */
    LP_STALE_LEASE = 32,   /* the lease or operation has already ended */
    LP_FOREIGN_LEASE = 33, /* the lease is not from this pool */
    LP_WRONG_THREAD = 34,  /* a pinned lease or operation on another thread */
    LP_BUSY = 35,          /* the pool is still in use */
    LP_WRONG_FORM = 36,    /* a callback-form call on a step-form pool, or the reverse */
    LP_INTERNAL = 37,      /* a bug in the library, stopped at the boundary */

    /* Steps: see "The step form" below. */
    LP_DO_CREATE = 100,
    LP_DO_DESTROY = 101,
    LP_DO_WAIT = 102,
    LP_DO_CHORES = 103
};

typedef struct lp_pool lp_pool;

/* Start from LP_CONFIG_INIT. Callbacks must return: no longjmp, no exception. */
typedef struct lp_config {
    uint32_t size;            /* sizeof(lp_config) */
    uint32_t max_size;        /* 1 to LP_MAX_SIZE */
    uint64_t idle_timeout_ms; /* 0: never */
    uint64_t patience_us;     /* how long the oldest waiter may be overtaken; 0: strict FIFO */
    bool portable;            /* false: a resource stays on the thread that made it */
    void *user_data;          /* passed to every callback */

    /* Returns 0 and sets *resource, or returns anything else. Runs on the acquiring thread. */
    int (*create)(void *user_data, void **resource);
    /* Optional. Pinned: runs on the resource's thread. Portable: on any, the library's too. */
    void (*destroy)(void *user_data, void *resource);
    /* Optional. Runs once, on any thread, when no other callback can run any more. */
    void (*finalize)(void *user_data);
} lp_config;

/* clang-format off */
#define LP_CONFIG_INIT {sizeof(lp_config), 32, 300000, 1000, false, NULL, NULL, NULL, NULL}
/* clang-format on */

/* A checked-out resource. The library fills it in. It may be moved or copied, and ends once. */
typedef struct lp_lease {
    uint32_t size;
    void *resource;
    uint64_t opaque[3];
} lp_lease;

/* Start from LP_STATS_INIT. Exact when the pool is at rest. */
typedef struct lp_stats {
    uint32_t size; /* sizeof(lp_stats) */
    uint32_t max_size;
    uint32_t in_use; /* leased, being made or being destroyed */
    uint32_t idle;
    uint32_t idle_elsewhere; /* idle, but pinned to another thread than the caller's */
    uint32_t waiting;

    /* Acquires, by result. */
    uint64_t acquired;
    uint64_t timed_out;
    uint64_t closed;
    uint64_t saturated;
    uint64_t rejected;
    uint64_t failed;

    uint64_t created;
    uint64_t waits;   /* acquires that queued */
    uint64_t wait_ns; /* their time in the queue */

    /* Resources retired, by reason. */
    uint64_t evicted_idle_timeout;
    uint64_t evicted_evict;
    uint64_t evicted_shutdown;
    uint64_t evicted_discard;
    uint64_t evicted_rebalance;
} lp_stats;

#ifdef __cplusplus
#define LP_STATS_INIT lp_stats_init_()
static inline lp_stats lp_stats_init_()
{
    lp_stats stats = {};
    stats.size = sizeof stats;
    return stats;
}
#else
/* clang-format off */
#define LP_STATS_INIT {.size = sizeof(lp_stats)}
/* clang-format on */
#endif

/* ---- The library ---- */

/* The LP_ABI_VERSION that the library was built with. Any thread. */
uint32_t lp_abi_version(void);

/* A sentence for a status. The text is static. Any thread. */
const char *lp_status_message(lp_status status);

/* NULL for a good config, else static text that names the bad field. Any thread. */
const char *lp_config_check(const lp_config *config);

/* Stops and joins the maintenance thread; a later need starts it again. Call it before
 * unloading the library. Any thread, but not from a callback. */
void lp_shutdown(void);

/* ---- Pools, in either form ---- */

/* Makes a pool, which the caller owns until lp_pool_free. The config is copied. Any thread. */
lp_status lp_pool_new(const lp_config *config, lp_pool **pool);

/* Closes the pool and gives up the handle. LP_BUSY while there are leases or waiters, and in
 * the step form while any resource is left. Idle resources pinned to other threads are
 * destroyed at those threads' next call or exit, so `user_data` must live until `finalize`.
 * Any thread, once no other thread can start a call on the pool. */
lp_status lp_pool_free(lp_pool *pool);

/* Fails waiters and later acquires, retires idle resources now and leased ones on return.
 * Idempotent. In the step form the destroying is left as chores. Any thread. */
lp_status lp_pool_close(lp_pool *pool);

/* Retires every idle resource. `count`, if not NULL, gets the number that this thread may
 * destroy; those pinned to other threads are marked for their owners. In the step form the
 * destroying is left as chores. Any thread. */
lp_status lp_pool_evict(lp_pool *pool, uint32_t *count);

/* Does for this pool what the calling thread's exit would. In a pinned pool its waits are
 * cancelled, and its slots, leased or not, are destroyed and refunded. In the step form they
 * are only refunded: the resources are the caller's to free first. */
lp_status lp_pool_leave(lp_pool *pool);

/* Fills in the caller's `stats`, up to stats->size bytes. Any thread. */
lp_status lp_pool_stats(const lp_pool *pool, lp_stats *stats);

/* A number from 1 that no other pool of this process has had; 0 for NULL. Any thread. */
uint64_t lp_pool_id(const lp_pool *pool);

/* The config's `user_data`, which stays the caller's; NULL for NULL. Any thread. */
void *lp_pool_user_data(const lp_pool *pool);

/* ---- The callback form ---- */

/* Each lends a resource to the caller until lp_release or lp_discard. Any thread. */
lp_status lp_acquire(lp_pool *pool, lp_lease *lease);
lp_status lp_try_acquire(lp_pool *pool, lp_lease *lease);
lp_status lp_acquire_timeout(lp_pool *pool, uint64_t timeout_ms, lp_lease *lease);

/* Each ends the lease, and the resource is the pool's again: kept, or destroyed.
 * Pinned: the acquiring thread. Portable: any thread. */
lp_status lp_release(lp_pool *pool, const lp_lease *lease);
lp_status lp_discard(lp_pool *pool, const lp_lease *lease);

/* ---- The step form ----
 *
 * A call that starts or continues an operation returns its result, or a step:
 *
 *   LP_DO_CREATE   Make a resource, store it in op->lease.resource, then resume with true.
 *                  If that fails, resume with false.
 *   LP_DO_DESTROY  Destroy op->lease.resource, then resume. Its permit is held until then.
 *   LP_DO_WAIT     Call lp_op_park.
 *   LP_DO_CHORES   Run each operation that lp_op_chore(NULL, ...) gives, then resume.
 *
 * Every operation that returned a step must be run to its result, or aborted. An operation on a
 * pinned pool stays on its thread; one on a portable pool may move, but is used by one thread at
 * a time. The library keeps no pointer to an lp_op or an lp_lease.
 */

/* An operation in progress. The caller owns the memory, and the library fills it in. */
typedef struct lp_op {
    uint32_t size;
    lp_pool *pool;
    lp_lease lease; /* after an acquire's LP_OK, the lease: copy it out */
    uint64_t opaque[16];
} lp_op;

/* Starts an acquire. The timeout bounds the wait only. `flags` must be 0. Any thread. */
lp_status lp_op_acquire(lp_pool *pool, uint64_t timeout_ms, uint32_t flags, lp_op *op);

/* Each starts the end of a lease; threads as for lp_release. */
lp_status lp_op_release(lp_pool *pool, const lp_lease *lease, lp_op *op);
lp_status lp_op_discard(lp_pool *pool, const lp_lease *lease, lp_op *op);

/* Starts the calling thread's next chore in `pool`, or with NULL in any step-form pool: op->pool
 * says which. A chore is work that others left for this thread, such as destroying a slot that
 * timed out or that a waiter needs. LP_OK when there is none. Cheap with NULL. */
lp_status lp_op_chore(lp_pool *pool, lp_op *op);

/* Reports the last step as done, and gives the next. The operation's thread. */
lp_status lp_op_resume(lp_op *op, bool ok);

/* Blocks for the wait, but for at most `slice_ms` (or LP_FOREVER), after which it returns
 * LP_DO_WAIT again with the place in the queue kept. LP_BAD_ARGUMENT at any other step.
 * The operation's thread. */
lp_status lp_op_park(lp_op *op, uint64_t slice_ms);

/* Ends an operation in place of its pending step, and passes on what it held. A pending
 * LP_DO_DESTROY counts as done. Returns LP_CANCELLED, or LP_DO_DESTROY for a resource whose
 * state is now unknown. The operation's thread. */
lp_status lp_op_abort(lp_op *op);

#ifdef __cplusplus
}
#endif

#endif
