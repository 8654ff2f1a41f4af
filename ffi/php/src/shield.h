/*
 * Runs clean-up code whose exceptions have nowhere to go. Between enter and leave, an exception in
 * flight is set aside, and a new one is logged and dropped. `exit` and the unwinding of a
 * destroyed fiber look like exceptions inside PHP, and do go on.
 */
#ifndef LANEPOOL_SHIELD_H
#define LANEPOOL_SHIELD_H

#include "globals.h"

typedef struct lanepool_shield {
    zend_execute_data frame;
    zend_object *exception; /* what is in flight after leave */
    const zend_op *opline_before_exception;
    bool began_unwinding; /* what is in flight came from the shielded code */
} lanepool_shield;

void lanepool_shield_enter(lanepool_shield *shield);

/* Takes what the code since enter, or since the last catch, threw. `what` names that code in the
 * log, with its pool if there is one. With NULL nothing is logged. */
void lanepool_shield_catch(lanepool_shield *shield, const struct lanepool_driver *driver,
                           const char *what);

/* Before a catch: lets what was thrown go on. If an exception is in flight, that stays first, and
 * this becomes its last `previous`. */
void lanepool_shield_pass_on(lanepool_shield *shield);

/* Follows a catch. */
void lanepool_shield_leave(lanepool_shield *shield);

#endif
