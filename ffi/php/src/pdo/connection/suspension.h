/*
 * Suspending a task while its call waits for the server. If the task is interrupted meanwhile, the
 * statement is cancelled and the driver reads the server's answer to that, which leaves the session
 * in step. Failing that the wire is abandoned, and the driver sees a broken connection.
 */
#ifndef LANEPOOL_PDO_SUSPENSION_H
#define LANEPOOL_PDO_SUSPENSION_H

#include "loop/tasks.h"
#include "pdo/connection/connection.h"

/* Comes at the start of each loan of a wire. */
void lanepool_suspension_begin_loan(lanepool_connection *connection,
                                    const lanepool_pooled_pdo *pooled);

/* These surround each call on a connection. */
static zend_always_inline void lanepool_connection_begin_call(lanepool_connection *connection)
{
    if (connection->calls++ == 0 && connection->suspension.pooled) {
        connection->suspension.caller = lanepool_task_if_begun();
    }
}

void lanepool_connection_end_call(lanepool_connection *connection);

/* Whether the running code must keep off the connection. A call that is suspended in the script's
 * own code counts too, since its task may go on while another's call is waiting. */
static zend_always_inline bool lanepool_connection_is_busy(const lanepool_connection *connection)
{
    const lanepool_suspension *self = &connection->suspension;

    return connection->calls && (self->is_waiting || (self->pooled && LANEPOOL_G(loop).may_exist &&
                                                      self->caller != lanepool_task_if_begun()));
}

/* Whether a call on this handle is waiting for a PostgreSQL server. */
bool lanepool_is_waiting_for_postgres(const pdo_dbh_t *handle);

/* Throws, for a call on a connection that is busy. */
void lanepool_refuse_busy(void);

void lanepool_suspensions_begin_request(void);

/* Cancels the statements of tasks that will never go on, as after a fatal error. */
void lanepool_suspensions_end_request(void);

#endif
