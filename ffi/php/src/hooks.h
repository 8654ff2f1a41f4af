/* What the engine's steps mean in PHP. Each may run the script's code, and so may bail out. */
#ifndef LANEPOOL_HOOKS_H
#define LANEPOOL_HOOKS_H

#include "driver.h"

/* Puts a new slot and its descriptor in `op`, or returns false with an exception in flight.
 * op->lease.resource is set for as long as a resource exists. */
bool lanepool_hook_create(lanepool_driver *driver, lp_op *op);

/* Frees the slot. Exceptions are logged. */
void lanepool_hook_destroy(lanepool_driver *driver, lanepool_slot *slot);

/* Each says whether the resource may stay. Exceptions are logged, and mean no. */
bool lanepool_hook_validate(lanepool_driver *driver, lanepool_slot *slot);
bool lanepool_hook_reset(lanepool_driver *driver, lanepool_slot *slot);

#endif
