/*
 * The PHP side of fork(). The engine forgets the parent's slots in the child; this keeps PHP from
 * using, destructing or freeing the objects in them, any of which could end the parent's session.
 */
#ifndef LANEPOOL_FORK_H
#define LANEPOOL_FORK_H

#include "driver/driver.h"

/* Once, at module start-up. False if the system has no room for a fork handler. */
bool lanepool_fork_register(void);

/* Says whether the calling thread has drivers, which its forks must then visit. */
void lanepool_fork_watch(bool watch);

/* The same for its event loop, which may outlast them. */
void lanepool_fork_watch_loop(bool watch);

/* Does for one slot what a fork does for all that exist at that moment. */
void lanepool_fork_disown(lanepool_slot *slot);

#endif
