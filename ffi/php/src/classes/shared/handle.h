/* OxPHP\Shared\Pool\Handle */
#ifndef LANEPOOL_HANDLE_H
#define LANEPOOL_HANDLE_H

#include "driver/driver.h"

void lanepool_handle_register(void);

/* Wraps a leased slot. The handle keeps the driver's owner alive. */
zend_object *lanepool_handle_new(lanepool_driver *driver, lanepool_slot *slot);

/* If `object` is a handle whose destructor is still to run, ends its lease. */
void lanepool_handle_end_request(zend_object *object);

/* Frees the handle that was kept for the next lease. For the end of the request. */
void lanepool_handle_drop_spare(void);

#endif
