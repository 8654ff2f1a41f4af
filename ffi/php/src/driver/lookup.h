/* Finds a slot by its value, for a class whose leases are the values themselves. */
#ifndef LANEPOOL_LOOKUP_H
#define LANEPOOL_LOOKUP_H

#include "driver/driver.h"

/* A slot is in the table for its whole life. */
void lanepool_lookup_add(HashTable *table, lanepool_slot *slot);
void lanepool_lookup_remove(HashTable *table, lanepool_slot *slot);

/* A slot that is lent, and whose value is identical to this one, or NULL. */
lanepool_slot *lanepool_lookup_lent(const HashTable *table, zval *value);

#endif
