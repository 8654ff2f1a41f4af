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
    bool began_unwinding; /* the shielded code exited, or its fiber was destroyed */
} lanepool_shield;

void lanepool_shield_enter(lanepool_shield *shield);

/* Takes what the code since enter, or since the last catch, threw. `what` names that code. */
void lanepool_shield_catch(lanepool_shield *shield, const struct lanepool_driver *driver,
                           const char *what);

/* Follows a catch. */
void lanepool_shield_leave(lanepool_shield *shield);

#endif
