/*
 * Making a connection as good as new for its next borrower.
 *
 * The reset is sent when the connection is given back, so that its locks go at once. Its reply is
 * read before the next loan, so nobody waits for it. SQLite has no reset: a connection that may
 * have changed is closed instead.
 */
#ifndef LANEPOOL_PDO_RESET_H
#define LANEPOOL_PDO_RESET_H

#include "postgres.h"
#include "script.h"

#include <ext/pdo/php_pdo_driver.h>

typedef struct lanepool_reset {
    lanepool_script script;
    uint32_t init_flags;    /* the scan of the init SQL */
    bool init_makes_tables; /* of the session's own, which ordinary SQL can change */
    bool is_possible;
    bool autocommit; /* as the constructor set it */
    lanepool_target target;

    /* Since the last reset. */
    bool is_needed; /* a borrower has sent a statement */
    uint32_t flags; /* the scans of all its statements */

    bool is_pending;                       /* it has been sent, and its reply is unread */
    const struct pdo_dbh_methods *methods; /* the driver's own, while others stand in for them */
} lanepool_reset;

struct lanepool_connection;
struct lanepool_template;

/* Runs the init SQL on a new connection, and notes what its resets must restore. False with an
 * exception. */
bool lanepool_reset_prepare(const struct lanepool_template *template,
                            struct lanepool_connection *connection, zend_object *pdo);

/* Sends the reset, if one is needed. False if the connection has to be closed. */
bool lanepool_reset_send(struct lanepool_connection *connection);

/* Reads the reply, if one is due. False if the connection has to be closed. */
bool lanepool_reset_confirm(struct lanepool_connection *connection);

/* Before a close: reads a reply that is about to come, since the server logs a client that leaves
 * without it as aborted. */
void lanepool_reset_abandon(struct lanepool_connection *connection);

#endif
