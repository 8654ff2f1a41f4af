/* The statement that a killed worker has left running on MySQL, which does not notice that a client
 * has gone. While a wire is lent, its permit names its session. So a name that the permit's next
 * borrower finds there is that of a session whose worker has died. */
#ifndef LANEPOOL_WIRE_ORPHANS_H
#define LANEPOOL_WIRE_ORPHANS_H

#include "driver/driver.h"

/* Comes before the loan of a wire that has settled. It cancels the statement of any such session.
 * If the server does not answer that, the wire cannot be lent. */
void lanepool_wire_sign_permit(const lanepool_driver *driver, lanepool_slot *slot);

/* Comes as the loan ends. */
void lanepool_wire_clear_permit(const lanepool_driver *driver, lanepool_slot *slot);

#endif
