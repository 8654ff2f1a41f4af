/* The ini settings of lanepool.auto_pool. */
#ifndef LANEPOOL_AUTO_POOL_SETTINGS_H
#define LANEPOOL_AUTO_POOL_SETTINGS_H

#include "support/globals.h"

/* The handlers of its size, and of its times in milliseconds. A bad value is a warning. */
ZEND_INI_MH(lanepool_on_update_size);
ZEND_INI_MH(lanepool_on_update_time);
ZEND_INI_MH(lanepool_on_update_statement_cache);
ZEND_INI_MH(lanepool_on_update_max_waiters);

#endif
