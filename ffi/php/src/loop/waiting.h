/*
 * Tasks that are suspended in a wait, for a pool or for a socket. The engine keeps a pool's queue,
 * and says whose turn it is; this only knows which task to resume for it. Each task then polls its
 * own operation.
 */
#ifndef LANEPOOL_WAITING_H
#define LANEPOOL_WAITING_H

#include "driver/driver.h"
#include "loop/sockets.h"

/* One suspension. It is on the heap, since a fatal error leaves a fiber's stack as it is. It moves
 * from its pool's list, or `on_sockets`, to the loop's `ready`, and then `woken`, until its task
 * runs. */
typedef struct lanepool_waiter {
    lanepool_link link;
    lanepool_driver *driver; /* NULL if it waits for `socket` */
    lanepool_socket_watch socket;
    zend_object *task; /* NULL once it has been abandoned */
    uint64_t id;
    uint64_t deadline;
    uint32_t heap_place; /* or 0 */
    bool is_queued;      /* it is in its pool's list */
    bool is_nested; /* its task holds a lease, so its turn may come before that of older ones */
} lanepool_waiter;

/* Whether PHP allows a fiber switch here. */
bool lanepool_may_switch(void);

/* The same, but never in a destructor. From 8.4 on PHP allows a switch there, but the code that
 * dropped the object does not expect one. */
bool lanepool_is_switch_expected(void);

/* Carries out LP_DO_WAIT by suspending the task, until `deadline` or with 0 without limit. False if
 * there is no scheduler, or it cannot suspend this task. */
bool lanepool_suspend(lanepool_driver *driver, lp_op *op, uint64_t deadline, lp_status *next);

typedef enum lanepool_wake_up {
    LANEPOOL_CANNOT_SUSPEND, /* the caller has to block */
    LANEPOOL_RESUMED,        /* perhaps early, or with an exception */
    LANEPOOL_RESUMED_IN_CHILD
} lanepool_wake_up;

/* Suspends the task until a socket has one of poll()'s `events`. `deadline` is as above. */
lanepool_wake_up lanepool_suspend_on_socket(int descriptor, short events, uint64_t deadline);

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
