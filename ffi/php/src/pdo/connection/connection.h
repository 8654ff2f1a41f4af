/* A connection of a pooled PDO: opening it, and making the real PDO for each loan. */
#ifndef LANEPOOL_PDO_CONNECTION_H
#define LANEPOOL_PDO_CONNECTION_H

#include "driver/driver.h"
#include "native/database.h"
#include "native/pdo_handle.h"
#include "pdo/connection/login.h"
#include "pdo/pooled_pdo.h"
#include "support/rules.h"
#include "support/wires.h"
#include "wires/waits.h"
#include "wires/wire_pool.h"

typedef enum lanepool_loan {
    LANEPOOL_NOT_LENT,
    LANEPOOL_LEASED,
    LANEPOOL_RESERVED /* see reservation.h */
} lanepool_loan;

struct lanepool_session;

/* The state of suspension.h, for one loan. */
typedef struct lanepool_suspension {
    lanepool_wire_waiter waiter;
    const lanepool_pooled_pdo *pooled;  /* NULL if its calls block */
    const struct lanepool_task *caller; /* of the calls in progress */
    bool is_waiting;
    lanepool_link link; /* in the worker's list, while it is waiting */

    /* Once the call has been interrupted. */
    uint64_t give_up_at; /* 0 before that */
    uint64_t cancel_at;
    bool has_cancelled;
} lanepool_suspension;

/* A slot's `extra`. It is in malloc's memory, since it may outlive the request.
 *
 * The slot's value is the real PDO. On a wire that is new for each loan. A SQLite connection and a
 * direct wire have one for all their life. */
typedef struct lanepool_connection {
    lanepool_wire_slot base;
    lp_dialect dialect;
    lanepool_setup setup;
    uint64_t opened_as; /* a serial number, until its first loan */

    lanepool_login login;
    lanepool_suspension suspension;

    lanepool_loan loan;
    struct lanepool_session *reserved_by; /* or NULL */
    void (*on_destroyed_while_reserved)(struct lanepool_session *session);

    /* The rest are the real PDO's. */
    pdo_dbh_t *handle;
    void *native;    /* the client library's own */
    uint32_t calls;  /* in progress */
    bool is_used;    /* the borrower has sent a statement */
    uint32_t flags;  /* the scans of all its statements */
    bool autocommit; /* as the constructor set it */
    uint64_t attribute_version;
    uint64_t function_version;
} lanepool_connection;

static zend_always_inline lanepool_pdo_state
lanepool_connection_state(const lanepool_connection *connection)
{
    return lanepool_databases[connection->dialect]->state(connection->handle, connection->native);
}

static zend_always_inline lanepool_reply
lanepool_connection_reply(const lanepool_connection *connection)
{
    return lanepool_databases[connection->dialect]->last_reply(connection->native);
}

/* Whether each loan has a real PDO of its own. */
static zend_always_inline bool lanepool_connection_is_wire(const lanepool_connection *connection)
{
    return connection->base.wire && !lanepool_wire_is_direct(connection->base.wire);
}

/* Connects and runs the init SQL. `pdo` is set if the connection keeps its PDO. NULL with an
 * exception. */
lanepool_connection *lanepool_connection_open(lanepool_pooled_pdo *pooled, zval *pdo);

/* Makes the real PDO for a loan of a wire. False if the wire has to be closed, with an exception
 * unless another wire may do. `is_new` if it has just been opened. */
bool lanepool_connection_lend(lanepool_pooled_pdo *pooled, lanepool_slot *slot, bool is_new);

/* Frees a slot's real PDO, which rolls back, without a warning. */
void lanepool_connection_drop_pdo(zval *pdo);

#endif
