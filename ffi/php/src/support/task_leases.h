/*
 * What the engine has to be told so that it finds cycles of waits among tasks. It knows a blocked
 * thread's leases by itself. These functions are in Rust (ffi/src/php), and are no part of the C
 * ABI.
 *
 * A `task` is any number but 0 that no other living task of the thread has.
 */
#ifndef LANEPOOL_TASK_LEASES_H
#define LANEPOOL_TASK_LEASES_H

#include <lanepool.h>

/* lp_op_acquire() with LP_ACQUIRE_POLLED, for a task. */
lp_status lanepool_op_acquire_for_task(lp_pool *pool, uint64_t timeout_ms, uint32_t task,
                                       lp_op *op);

/* Promises that a lease does not end while `task` waits in a pool. */
void lanepool_lease_bind(const lp_pool *pool, const lp_lease *lease, uint32_t task);

/* If the task of a wait holds a lease or has met a full server, how often it has to poll, in ns.
 * Such a wait may also be served ahead of older ones. Otherwise 0. */
uint64_t lanepool_op_poll_interval(const lp_op *op);

/* Whether a task that holds nothing would have to wait, since what is left is kept for the others.
 */
bool lanepool_pool_holds_back(const lp_pool *pool);

#endif
