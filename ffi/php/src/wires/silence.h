/* What a pool of wires does about a server that is slow or silent. */
#ifndef LANEPOOL_SILENCE_H
#define LANEPOOL_SILENCE_H

#include "driver/driver.h"
#include "wires/client.h"

/* Comes before a slot's wire is tested for a loan, and limits the wait for its server. False if it
 * has to be closed untested, because another of the pool's has had no answer since its last test.
 */
bool lanepool_wire_may_answer(const lanepool_driver *driver, lanepool_slot *slot);

/* Comes before a slot's wire is closed. If its server may be working, the permit waits for that. */
void lanepool_wire_note_end(const lanepool_driver *driver, lanepool_slot *slot);

/* The deadline of a login that replaces a silent connection. For any other it is 0, which leaves
 * the driver's own timeouts. */
uint64_t lanepool_login_deadline(const lanepool_driver *driver);

/* lanepool_client_open() with that deadline. It blocks. */
lanepool_wire *lanepool_open_in_time(const lanepool_driver *driver, lanepool_client *client);

#endif
