/* Properties that have a value for each task: Lanepool\makeTaskLocal(). */
#ifndef LANEPOOL_TASK_LOCAL_H
#define LANEPOOL_TASK_LOCAL_H

#include "support/globals.h"

void lanepool_task_locals_register(void);
void lanepool_task_locals_begin_request(void);

/* Once PHP has freed every object that it is going to free. */
void lanepool_task_locals_end_request(void);

/* Tells each object's listener that the calling task has released `pdo`. This runs PHP code. */
void lanepool_task_locals_reset(zend_object *pdo);

/* Puts the next flow's values in place. This runs no PHP code. */
void lanepool_task_locals_switch(const zend_fiber_context *from, const zend_fiber_context *to);

/* Drops a flow's values. This runs no PHP code. */
void lanepool_task_locals_drop(const zend_fiber_context *flow);

/* Frees one of the dropped values, which may run PHP code, or finds that none is left. */
void lanepool_task_locals_free_next(void);

#endif
