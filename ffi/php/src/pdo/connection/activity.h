/* Publishing what a lent connection is doing, for whoever asks who holds it. */
#ifndef LANEPOOL_PDO_ACTIVITY_H
#define LANEPOOL_PDO_ACTIVITY_H

#include "pdo/connection/connection.h"

/* Follows the start of a loan, and the reclaim of a reserved one. */
void lanepool_activity_begin_loan(const lanepool_driver *driver, const lanepool_slot *slot);

/* Follows the start and the end of each call. A wire does not need it, and is left alone. */
void lanepool_activity_update(const lanepool_driver *driver, const lanepool_slot *slot);

#endif
