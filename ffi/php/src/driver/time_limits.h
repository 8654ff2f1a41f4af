/* What the pool does about a slow or silent server under a resource of the script's own. */
#ifndef LANEPOOL_TIME_LIMITS_H
#define LANEPOOL_TIME_LIMITS_H

#include "driver/driver.h"

/* Rolls back `pdo`, which is in `slot`, if it is a PDO inside a transaction. False if that fails or
 * takes too long. */
bool lanepool_roll_back_in_time(const lanepool_driver *driver, lanepool_slot *slot, zval *pdo);

/* Comes before a slot is freed. If it has a PDO that gave up on a statement, as after a read
 * timeout, its permit waits for the server to end that. */
void lanepool_linger_if_broken(const lanepool_driver *driver, lanepool_slot *slot);

#endif
