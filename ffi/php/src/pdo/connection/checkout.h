/* Lending a connection that is as good as new, and taking it back. */
#ifndef LANEPOOL_PDO_CHECKOUT_H
#define LANEPOOL_PDO_CHECKOUT_H

#include "driver/driver.h"
#include "pdo/connection/connection.h"
#include "pdo/pooled_pdo.h"

/* Whether anything but the slot refers to its PDO, as a statement or a large object's stream does.
 */
static zend_always_inline bool lanepool_slot_is_referred_to(const lanepool_slot *slot)
{
    return Z_TYPE(slot->value) == IS_OBJECT && GC_REFCOUNT(Z_OBJ(slot->value)) > 1;
}

/* Whether a connection that has a PDO still leads to its database. It sends nothing. */
bool lanepool_connection_is_open(const lanepool_connection *connection);

/* Leases a connection that is as good as new. NULL with an exception. */
lanepool_slot *lanepool_check_out(lanepool_pooled_pdo *pooled);

/* Ends a lease: rolls back and resets the connection, or failing that closes it. */
void lanepool_check_in(lanepool_driver *driver, lanepool_slot *slot);

/* Ends a lease by closing the connection, even if something still refers to its PDO. */
void lanepool_connection_discard(lanepool_driver *driver, lanepool_slot *slot);

#endif
