/* Async\Pool, for the module and for the function table. Failures throw. */
#ifndef LANEPOOL_ASYNC_POOL_H
#define LANEPOOL_ASYNC_POOL_H

#include "driver/driver.h"
#include "support/callback.h"

typedef struct lanepool_async_options {
    lanepool_callback hooks[LANEPOOL_HOOK_COUNT];
    zend_long min;
    zend_long max;
    zend_long interval_ms;
    zend_string *name; /* borrowed, or NULL */
    lp_scope scope;
} lanepool_async_options;

/* NULL while the host has its own. */
extern zend_class_entry *lanepool_async_pool_ce;

void lanepool_async_pool_register(void);

/* The driver of a constructed pool, and NULL for any other value. */
lanepool_driver *lanepool_async_driver(const zval *value);

/* The constructor. It takes the hooks over, in any case. */
bool lanepool_async_construct(zend_object *object, lanepool_async_options *options);

/* With LP_NO_WAIT, a pool that is full, closed or inactive gives false and no exception. */
bool lanepool_async_acquire(zend_object *object, uint64_t timeout_ms, zval *resource);
void lanepool_async_release(zend_object *object, zval *resource);
void lanepool_async_close(zend_object *object);

#endif
