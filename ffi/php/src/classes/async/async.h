/* The interfaces, the enum and the exceptions of the Async API. */
#ifndef LANEPOOL_ASYNC_H
#define LANEPOOL_ASYNC_H

#include "support/globals.h"

#include <lanepool.h>

extern zend_class_entry *lanepool_unavailable_exception_ce;
extern zend_class_entry *lanepool_async_timeout_exception_ce;
extern zend_class_entry *lanepool_breaker_ce;
extern zend_class_entry *lanepool_strategy_ce;

void lanepool_async_register(void);

/* A case of Async\CircuitBreakerState, borrowed. */
zend_object *lanepool_breaker_state(lp_breaker state);

#endif
