/* What the extension needs of an event loop. Lanepool\Scheduler's stub says what each part does. */
#ifndef LANEPOOL_SCHEDULER_H
#define LANEPOOL_SCHEDULER_H

#include "support/globals.h"

/* Each may run PHP code, and throw. */
typedef struct lanepool_scheduler {
    /* A new reference, or NULL. */
    zend_object *(*current_task)(zend_object *self);
    /* False if the loop has run dry, so that nothing could ever resume the task. */
    bool (*suspend)(zend_object *self, zend_object *task);
    /* Sees to the waiters in the loop's `ready` list. */
    void (*resume_ready)(zend_object *self);
    /* Below 0 is none. */
    void (*set_timer)(zend_object *self, zend_long ms);
    /* NULL is none. */
    void (*watch)(zend_object *self, zval *stream);
    void (*keep_alive)(zend_object *self, bool keep);
} lanepool_scheduler;

/* Drives an object that implements Lanepool\Scheduler. */
extern const lanepool_scheduler lanepool_user_scheduler;

void lanepool_scheduler_register(void);

#endif
