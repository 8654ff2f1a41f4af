/* OxPHP\Shared\Registry: this worker's pools, by name. */
#ifndef LANEPOOL_REGISTRY_H
#define LANEPOOL_REGISTRY_H

#include "support/globals.h"

void lanepool_registry_register(void);

/* The key of the Registry::pool() call whose factory is running, or NULL. */
zend_string *lanepool_registry_pending_key(void);

/* Drops the pools, whose destructors have run by now. */
void lanepool_registry_end_request(void);

#endif
