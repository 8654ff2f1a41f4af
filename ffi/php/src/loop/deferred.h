/* Releases from a destructor or the collector whose hooks are left to the loop, where they may
 * suspend. */
#ifndef LANEPOOL_DEFERRED_H
#define LANEPOOL_DEFERRED_H

#include "driver/driver.h"

/* Takes a release over at `step`, if this is no place for a hook and there is a scheduler.
 * `forks` is the driver's count from when the engine gave the step. */
bool lanepool_defer(lanepool_driver *driver, const lp_op *op, lp_status step, uint32_t forks);

/* Runs the releases that were left to the loop: one pool's, or with NULL all. */
void lanepool_run_deferred(const lanepool_driver *only);

#endif
