/*
 * A statement that outlives its task's session. The driver's part of it is freed while the session
 * is still there, since any later use of that part could reach the next borrower's. A small driver
 * of our own takes its place, and serves a copy of the rows that were unread.
 */
#ifndef LANEPOOL_PDO_DETACHED_STATEMENT_H
#define LANEPOOL_PDO_DETACHED_STATEMENT_H

#include "pdo/session/session.h"

/* The methods of a pooled PDO's own handle, to which detached statements belong. */
extern const struct pdo_dbh_methods lanepool_own_methods;

/* What a statement has of its result. */
typedef struct lanepool_rows {
    bool has_current; /* a row has been fetched */
    bool has_more;    /* no fetch has found the end */
    bool is_buffered; /* fetching the rest needs no server */
    bool has_next_rowset;
} lanepool_rows;

/* Frees the driver's part of a statement, and leaves it a copy of the rows that it has not read. */
void lanepool_statement_detach(pdo_stmt_t *statement, const lanepool_session *session,
                               lanepool_rows rows);

/* Throws for a statement that is run by another task than prepared it, or too late. */
void lanepool_refuse_statement(void);

#endif
