/*
 * Where a wait for a server may suspend its task. A hook is told before each blocking poll() on a
 * wire or in a login. It may wait in the poll's place, which then returns at once.
 *
 * A borrower's waits go to the wire's *waiter*. The pool's own waits, in a login or for the reply
 * to a reset, suspend inside lanepool_with_own_waits(). Any other wait blocks.
 */
#ifndef LANEPOOL_WAITS_H
#define LANEPOOL_WAITS_H

#include "support/wires.h"

typedef struct lanepool_wire_waiter {
    /* Gives the timeout of the poll() that follows. It may bail out. */
    int (*wait)(struct lanepool_wire_waiter *self, const lanepool_socket_wait *wait);
} lanepool_wire_waiter;

typedef enum lanepool_wait_outcome {
    LANEPOOL_IS_READY,
    LANEPOOL_TIMED_OUT,
    LANEPOOL_INTERRUPTED, /* an exception is in flight, which may be `exit` or the fiber's end */
    LANEPOOL_FORKED       /* this is a child, and the socket is its parent's */
} lanepool_wait_outcome;

void lanepool_waits_register(void);

/* Whether the running task may be suspended for a server. */
bool lanepool_may_suspend_for_server(void);

/* Waits: suspended if that is wanted and possible, and otherwise blocked. */
lanepool_wait_outcome lanepool_await(const lanepool_socket_wait *wait, bool suspends);

/* For a driver's handle that is about to poll its wire. Gives the timeout of that poll(). */
int lanepool_before_poll(lanepool_wire *wire, short events, int timeout_ms);

/* Calls `work`, whose waits suspend the task if `suspends`, and end at `deadline` unless that is 0.
 * libpq gets as long again for each host that it tries. False if a wait gave up, and so ended its
 * connection. If an exception interrupted that wait, it is then in flight, and not the driver's
 * complaint. */
bool lanepool_with_own_waits(bool suspends, uint64_t deadline, void (*work)(void *), void *data);

/* The same for work on a handle that the script has not asked for, such as a last rollback. It
 * blocks, for as long as a reset may take. */
void lanepool_with_reply_deadline(void (*work)(void *), void *data);

/* How long a cancel may take, and with it a call that has been interrupted. */
#define LANEPOOL_LONGEST_CANCEL_NS UINT64_C(2000000000)

/* Closes the sockets of own waits whose tasks will never go on, as after a fatal error. */
void lanepool_waits_end_request(void);

#endif
