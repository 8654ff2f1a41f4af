/* What the engine's steps mean in PHP. Each may run the script's code, and so may bail out. */
#ifndef LANEPOOL_HOOKS_H
#define LANEPOOL_HOOKS_H

#include "driver/driver.h"

/* Puts a new slot and its descriptor in `op`, or returns false, as a rule with an exception.
 * op->lease.resource is set for as long as a resource exists. */
bool lanepool_hook_create(lanepool_driver *driver, lp_op *op);

/* The same for the minimum, with any exception in flight set aside. It also resumes `op`, and gives
 * the next step or the result. */
lp_status lanepool_hook_refill(lanepool_driver *driver, lp_op *op, lanepool_purpose purpose);

/* Frees the slot. */
void lanepool_hook_destroy(lanepool_driver *driver, lanepool_slot *slot, lanepool_purpose purpose);

/* Each says whether the resource may stay. An exception means no, and goes no further. */
bool lanepool_hook_validate(lanepool_driver *driver, lanepool_slot *slot);
bool lanepool_hook_reset(lanepool_driver *driver, lanepool_slot *slot);
bool lanepool_hook_check(lanepool_driver *driver, lanepool_slot *slot);

/* Tells the script's own strategy of a release. */
void lanepool_hook_report(lanepool_driver *driver, lp_outcome outcome);

#endif
