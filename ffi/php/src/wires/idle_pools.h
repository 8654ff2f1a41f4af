/*
 * The pools of wires that a worker keeps although the script is not using them.
 *
 * Each costs descriptors, memory and a place in its budget, and a script may use any number of
 * logins. So their number is bounded, and the least recently used goes first.
 */
#ifndef LANEPOOL_IDLE_POOLS_H
#define LANEPOOL_IDLE_POOLS_H

#include "driver/driver.h"

/* Notes that a persistent driver has no owner, no loan and no caller any more. This may delete
 * other idle drivers, but never this one, and runs no PHP code. */
void lanepool_idle_pools_add(lanepool_driver *driver);

/* Must precede the use of a driver of wires, and its end. */
void lanepool_idle_pools_remove(lanepool_driver *driver);

#endif
