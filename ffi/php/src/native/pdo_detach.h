/* Cutting a PDO off in a fork child: a driver that does nothing takes the real one's place. */
#ifndef LANEPOOL_PDO_DETACH_H
#define LANEPOOL_PDO_DETACH_H

#include "support/globals.h"

/* Cuts a PDO off from its connection, without a word to the database. Its methods throw from then
 * on. False for any other value. */
bool lanepool_pdo_detach(const zval *value);

/* Does the same for the statements of every detached PDO. */
void lanepool_pdo_detach_statements(void);

/* Whether this is a detached PDO whose handle PHP also keeps in its persistent list. */
bool lanepool_pdo_is_detached_persistent(const zval *value);

#endif
