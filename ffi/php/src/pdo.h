/* Looking inside any PDO, through its driver's private structs. No driver has to be loaded. */
#ifndef LANEPOOL_PDO_H
#define LANEPOOL_PDO_H

#include "globals.h"

#include <lanepool.h>

bool lanepool_is_pdo(const zval *value);

/* The socket of a PDO on PostgreSQL or MySQL, and on a plaintext link its goodbye. -1 for any
 * other value, for a persistent handle that is not `ours` alone, and when in doubt. */
int lanepool_pdo_descriptor(zval *value, bool ours, lp_hang_up *hang_up);

typedef enum lanepool_pdo_state {
    LANEPOOL_PDO_IDLE,
    LANEPOOL_PDO_IN_TRANSACTION,
    LANEPOOL_PDO_BUSY, /* a reply is unread */
    LANEPOOL_PDO_BROKEN
} lanepool_pdo_state;

struct _pdo_dbh_t;

/* The client library's connection, for the next three, or NULL. */
void *lanepool_pdo_native(zval *value);

/* What the client knows, without asking the server. */
lanepool_pdo_state lanepool_pdo_state_of(struct _pdo_dbh_t *handle, void *native);

/* Whether it is in a failed transaction on PostgreSQL, which refuses every other statement. */
bool lanepool_pdo_is_aborted(const struct _pdo_dbh_t *handle, void *native);

/* Sets what the client reports as the last insert's id, on MySQL and SQLite. */
void lanepool_pdo_set_last_id(const struct _pdo_dbh_t *handle, void *native, zend_ulong id);

/* Cuts a PDO off from its connection, without a word to the database. Its methods throw from then
 * on. False for any other value. */
bool lanepool_pdo_detach(const zval *value);

/* Does the same for the statements of every detached PDO. */
void lanepool_pdo_detach_statements(void);

/* Whether this is a detached PDO whose handle PHP also keeps in its persistent list. */
bool lanepool_pdo_is_detached_persistent(const zval *value);

#endif
