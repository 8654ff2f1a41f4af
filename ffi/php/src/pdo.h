/* All that reads the insides of PDO and its drivers. None of them has to be loaded. */
#ifndef LANEPOOL_PDO_H
#define LANEPOOL_PDO_H

#include "globals.h"

#include <lanepool.h>

bool lanepool_is_pdo(const zval *value);

/* The socket of a PDO on PostgreSQL or MySQL, and on a plaintext link its goodbye. -1 for any
 * other value, for a persistent handle, which others may be using, and when in doubt. */
int lanepool_pdo_descriptor(zval *value, lp_hang_up *hang_up);

/* Cuts a PDO off from its connection, without a word to the database. Its methods throw from then
 * on. False for any other value. */
bool lanepool_pdo_detach(const zval *value);

/* Does the same for the statements of every detached PDO. */
void lanepool_pdo_detach_statements(void);

/* Whether this is a detached PDO whose handle PHP also keeps in its persistent list. */
bool lanepool_pdo_is_detached_persistent(const zval *value);

#endif
