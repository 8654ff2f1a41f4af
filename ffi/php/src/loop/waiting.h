/*
 * Tasks that are suspended in a wait. The engine keeps the queue, and says whose turn it is; this
 * only knows which task to resume for it. Each task then polls its own operation.
 */
#ifndef LANEPOOL_WAITING_H
#define LANEPOOL_WAITING_H

#include "driver/driver.h"

/* One suspension. It is on the heap, since a fatal error leaves a fiber's stack as it is. It moves
 * from its pool's list to the loop's `ready`, and then `woken`, until its task runs. */
typedef struct lanepool_waiter {
    lanepool_link link;
    lanepool_driver *driver;
    zend_object *task; /* NULL once it has been abandoned */
    uint64_t id;
    uint64_t deadline;
    uint32_t heap_place; /* or 0 */
} lanepool_waiter;

/* Whether PHP allows a fiber switch here. */
bool lanepool_may_switch(void);

/* Carries out LP_DO_WAIT by suspending the task, until `deadline` or with 0 without limit. False if
 * there is no scheduler, or it cannot suspend this task. */
bool lanepool_suspend(lanepool_driver *driver, lp_op *op, uint64_t deadline, lp_status *next);

/* Schedules the tasks whose turn has come. It follows whatever may have served a waiter. */
void lanepool_wake_due(lanepool_driver *driver);
void lanepool_wake_all_due(void);
void lanepool_wake_overdue(void);

/* For a scheduler: takes the oldest from `ready`, and gives a new reference to its task. */
zend_object *lanepool_next_ready_task(void);

bool lanepool_anybody_waits(void);

/* Shows the collector the tasks that only a call on this pool could wake. */
void lanepool_waiters_add_to_gc(lanepool_driver *driver, zend_get_gc_buffer *buffer);

/* Lets go of the tasks that will never run again: one pool's, or all. */
void lanepool_abandon_waiters_of(lanepool_driver *driver);
void lanepool_abandon_waiters(void);

/* Frees their records, once PHP has freed the fibers. */
void lanepool_waiters_end_request(void);

#endif
