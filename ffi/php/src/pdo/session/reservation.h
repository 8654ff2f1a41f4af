/*
 * Transaction mode: keeping a connection between calls, so that its task can ask for the last id,
 * the row count or the warnings.
 *
 * A reservation lasts while nobody else needs the connection. A task of this worker takes it over
 * as soon as the holder is not running. For other workers the engine takes it after a grace time,
 * even from a thread that is asleep.
 */
#ifndef LANEPOOL_PDO_RESERVATION_H
#define LANEPOOL_PDO_RESERVATION_H

#include "driver/driver.h"
#include "pdo/session/session.h"

/* Reserves a slot that the session has let go of, or if it may not, checks it in. */
void lanepool_reserve_or_check_in(lanepool_session *session, lanepool_slot *slot);

/* Leases the session's reserved slot again, for SQL that was scanned as `flags`. NULL if it has
 * none, or none any more. */
lanepool_slot *lanepool_reservation_take(lanepool_session *session, uint32_t flags);

/* Checks in the session's reserved slot, if it has one. */
void lanepool_reservation_end(lanepool_session *session);

/* For a reserved slot that is being destroyed, or a session that is being freed. */
void lanepool_reservation_forget(lanepool_session *session);

/* Comes before an acquire: ends one of this worker's reservations, if the pool is full. */
void lanepool_reservations_make_room(const lanepool_driver *driver);

#endif
