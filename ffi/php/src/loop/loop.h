/* The request's hold on its event loop: one watched stream, one timer, and whether they keep it
 * alive. */
#ifndef LANEPOOL_LOOP_H
#define LANEPOOL_LOOP_H

#include "loop/scheduler.h"

typedef enum lanepool_callback_kind {
    LANEPOOL_ON_TIMER,
    LANEPOOL_ON_READABLE,
    LANEPOOL_RESUME_NEXT
} lanepool_callback_kind;

void lanepool_loop_register(void);
void lanepool_loop_begin_request(void);
void lanepool_loop_end_request(void);

/* For a fork child. It runs no PHP code, but has the inherited waiters woken soon, to fail. */
void lanepool_loop_enter_child(void);

/* A closure to give to the scheduler. It stays the loop's. */
zval *lanepool_loop_callback(lanepool_callback_kind kind);

/* The first has the second called soon, where PHP code can run: at the VM's next interrupt, or at
 * the next turn of Swoole's loop. It runs none itself. */
void lanepool_loop_interrupt(void);
void lanepool_loop_serve_interrupt(void);

/* Follows the start or the end of a coroutine. This runs no PHP code. */
void lanepool_loop_reconsider(void);

/* Lets go of the scheduler, and takes this one or none. */
void lanepool_loop_use(const lanepool_scheduler *scheduler, zend_object *object);

/* Finds the scheduler, and has it watch the worker's sockets. False if there is none, or with an
 * exception. */
bool lanepool_loop_attach(void);

/* The same if the worker has pools, for a caller that only wants their housekeeping done. */
void lanepool_loop_attach_for_pools(void);

/* Tells the scheduler what has changed: ready waiters, the next deadline, the reasons to live. What
 * it throws is logged. */
void lanepool_loop_update(void);

/* Has the loop, if there is one, call `function` once the running task has been suspended. It
 * remembers one function. */
void lanepool_loop_call_at_next_turn(void (*function)(void));

#endif
