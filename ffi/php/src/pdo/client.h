/* What libpq or mysqlnd believes about its session, which has to stay true when that is swapped. */
#ifndef LANEPOOL_PDO_CLIENT_H
#define LANEPOOL_PDO_CLIENT_H

#include "pooled.h"

/* PostgreSQL's protocol allows no longer one. */
#define LANEPOOL_MOST_CANCEL_KEY 256

typedef struct lanepool_beliefs {
    /* These cannot be set, so a client takes only a session that has the same. */
    struct {
        uint32_t character_set;
        uint16_t conforming_strings;
        uint16_t autocommit;
        uint32_t authorization;
        uint32_t cancel_key_length;
    } fixed;
    uint64_t status;
    uint64_t session_id;
    uint64_t last_id;
    unsigned char cancel_key[LANEPOOL_MOST_CANCEL_KEY];
} lanepool_beliefs;

/* Sets `origin` to a list of all that a new connection was made with, defaults and the environment
 * included. False if its library is not known well enough for another session to be put under it.
 */
bool lanepool_client_examine(lanepool_connection *connection, zval *origin);

/* Whether it is outside a transaction, with no reply due and none unread. */
bool lanepool_client_is_at_rest(const lanepool_connection *connection);

lanepool_beliefs lanepool_client_beliefs(const lanepool_connection *connection);

/* Sets those that are not fixed. */
void lanepool_client_believe(lanepool_connection *connection, const lanepool_beliefs *beliefs);

/* Takes away, or gives back, its power to cancel its session's queries. */
void lanepool_client_let_cancel(lanepool_connection *connection, bool may_cancel);

#endif
