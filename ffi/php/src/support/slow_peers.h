/* Private functions in Rust (ffi/src/php, and ffi/seam). A resource is one that this thread has
 * leased or is doing a step on. They do nothing for any other. */
#ifndef LANEPOOL_SLOW_PEERS_H
#define LANEPOOL_SLOW_PEERS_H

#include <lanepool.h>
#include <stdbool.h>

/* For a resource that is about to be destroyed: its permit waits this long for the peer to close,
 * and this thread does not. */
void lanepool_set_linger(const lp_pool *pool, void *resource, uint32_t linger_ms);

/* The socket is shut down unless the second call follows in time. That then gives false, and the
 * resource has to be destroyed. It must not go idle between the two. */
void lanepool_begin_call(const lp_pool *pool, void *resource, uint32_t limit_ms);
bool lanepool_end_call(const lp_pool *pool, void *resource);

/* Leaves a tag on the resource's permit in a named pool, and gives the one that was there, or 0. */
uint64_t lanepool_swap_session_tag(const lp_pool *pool, void *resource, uint64_t tag);

/* How long a server may take over a test or a rollback of the pool's, and over a borrower's
 * statement once its connection has been hung up. */
uint32_t lanepool_longest_reply_ms(void);
uint32_t lanepool_longest_statement_ms(void);

#endif
