/* Revolt as the scheduler. It is never autoloaded. */
#ifndef LANEPOOL_REVOLT_H
#define LANEPOOL_REVOLT_H

#include "loop/scheduler.h"

/* Drives a Revolt\EventLoop\Driver. */
extern const lanepool_scheduler lanepool_revolt_scheduler;

bool lanepool_is_revolt(const zend_class_entry *ce);
bool lanepool_revolt_is_declared(void);

/* The loop's current driver, as a new reference, or NULL. It may throw. */
zend_object *lanepool_revolt_driver(void);

/* Whether EventLoop::setDriver() has replaced the driver in use. */
bool lanepool_revolt_was_replaced(void);

/* Whether the driver in use is known to be running, during which Revolt allows no other. */
bool lanepool_revolt_is_running(void);

/* The microtask that resumes one ready waiter. */
void lanepool_revolt_resume_next(void);

void lanepool_revolt_end_request(void);

#endif
