/* OxPHP\Shared\Pool and its interface, Shareable. */
#ifndef LANEPOOL_POOL_H
#define LANEPOOL_POOL_H

#include "support/globals.h"

void lanepool_pool_register(void);

/* For Registry::pool(): gives its factory's result the name, or returns false with an exception. */
bool lanepool_pool_give_name(const zval *pool, zend_string *name);

#endif
