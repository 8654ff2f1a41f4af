/* Cancelling, on the server, the statement that a connection is running. */
#ifndef LANEPOOL_PDO_CANCEL_H
#define LANEPOOL_PDO_CANCEL_H

#include "pdo/connection/connection.h"

typedef enum lanepool_cancel_outcome {
    LANEPOOL_CANCEL_DELIVERED, /* the server has acted on it, so it cannot hit a later statement */
    LANEPOOL_CANCEL_POSTPONED, /* nothing was sent, since another task's has to finish first */
    LANEPOOL_CANCEL_FAILED     /* it may still arrive, so the connection has to be closed */
} lanepool_cancel_outcome;

/* For a connection on a wire, with no exception in flight. It leaves one only if the task was
 * interrupted meanwhile. */
lanepool_cancel_outcome lanepool_cancel(const lanepool_pooled_pdo *pooled,
                                        const lanepool_connection *connection, bool suspends,
                                        uint64_t deadline);

/* The same for a task that cannot be suspended again, with or without an exception in flight. The
 * wire has to be closed afterwards. */
lanepool_cancel_outcome lanepool_cancel_and_block(const lanepool_pooled_pdo *pooled,
                                                  const lanepool_connection *connection,
                                                  uint64_t deadline);

#endif
