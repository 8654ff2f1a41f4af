/*
 * Runs clean-up code whose exceptions have nowhere to go. Between enter and leave, an exception in
 * flight is set aside, and a new one is logged and dropped. `exit` and the unwinding of a
 * destroyed fiber look like exceptions inside PHP, and do go on.
 */
#ifndef LANEPOOL_EXCEPTION_GUARD_H
#define LANEPOOL_EXCEPTION_GUARD_H

#include "support/globals.h"

typedef struct lanepool_exception_guard {
    zend_execute_data frame;
    zend_object *exception; /* what is in flight after leave */
    const zend_op *opline_before_exception;
    bool began_unwinding; /* what is in flight came from the guarded code */
} lanepool_exception_guard;

void lanepool_guard_enter(lanepool_exception_guard *guard);

/* Takes what the code since enter, or since the last catch, threw. `what` names that code in the
 * log, with its pool if there is one. With NULL nothing is logged. */
void lanepool_guard_catch(lanepool_exception_guard *guard, const struct lanepool_driver *driver,
                          const char *what);

/* Before a catch: lets what was thrown go on. If an exception is in flight, that stays first, and
 * this becomes its last `previous`. */
void lanepool_guard_pass_on(lanepool_exception_guard *guard);

/* Follows a catch. */
void lanepool_guard_leave(lanepool_exception_guard *guard);

#endif
