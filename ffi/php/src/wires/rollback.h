/* The rollback that PDO makes as a handle is freed. */
#ifndef LANEPOOL_ROLLBACK_H
#define LANEPOOL_ROLLBACK_H

#include "native/pdo_handle.h"

/* Gives that rollback a deadline, for a connected handle that may be on a wire. The script's own
 * rollBack() gets none. */
void lanepool_limit_last_rollback(pdo_dbh_t *handle);

#endif
