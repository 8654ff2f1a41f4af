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

/* The client library's connection, for the next two, or NULL. */
void *lanepool_pdo_native(zval *value);

/* What the client knows, without asking the server. */
lanepool_pdo_state lanepool_pdo_state_of(struct _pdo_dbh_t *handle, void *native);

/* Rolls back the transaction of a PDO of any driver, if it has one. False if it still may. True for
 * any other value. */
bool lanepool_pdo_end_transaction(zval *value);

/* Wipes the text of the driver's last error, which PDO shows again beside errors of its own. False
 * if there is one that cannot be wiped. */
bool lanepool_pdo_forget_error(struct _pdo_dbh_t *handle);

/* Comes before a statement's driver data is freed. */
void lanepool_pdo_forget_statement(const struct _pdo_dbh_t *handle, const void *statement_data);

/* Cuts a PDO off from its connection, without a word to the database. Its methods throw from then
 * on. False for any other value. */
bool lanepool_pdo_detach(const zval *value);

/* Does the same for the statements of every detached PDO. */
void lanepool_pdo_detach_statements(void);

/* Whether this is a detached PDO whose handle PHP also keeps in its persistent list. */
bool lanepool_pdo_is_detached_persistent(const zval *value);

#endif
