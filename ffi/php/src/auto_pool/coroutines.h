/*
 * A driver that Swoole hooks yields in every call, and its script may have a handle open in each of
 * any number of coroutines. A pooled handle blocks, so there the script's connections stay its own.
 */
#ifndef LANEPOOL_AUTO_POOL_COROUTINES_H
#define LANEPOOL_AUTO_POOL_COROUTINES_H

#include "support/rules.h"

/* Whether a call to connect with PDO's driver for PostgreSQL, or with mysqlnd, is such a one. The
 * first that is gets a line in the log. */
bool lanepool_is_left_to_swoole(lp_dialect dialect);

#endif
