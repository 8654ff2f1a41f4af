/* What Lanepool itself says to PostgreSQL, through libpq. `native` is a PGconn. */
#ifndef LANEPOOL_PDO_POSTGRES_H
#define LANEPOOL_PDO_POSTGRES_H

#include "script.h"

/* What target_session_attrs demands of the server. */
typedef enum lanepool_target {
    LANEPOOL_TARGET_ANY,
    LANEPOOL_TARGET_READ_WRITE,
    LANEPOOL_TARGET_READ_ONLY,
    LANEPOOL_TARGET_PRIMARY,
    LANEPOOL_TARGET_STANDBY
} lanepool_target;

/* Whether libpq has every function that the others here need. */
bool lanepool_postgres_load(void);

/* libpq's PGTransactionStatusType. */
int lanepool_postgres_transaction_status(const void *native);

void lanepool_postgres_note_init_sql(HashTable *init_sql, lanepool_script *script);

/* The three parts of a reset. The last runs the init SQL that could not be sent with the first. */
bool lanepool_postgres_send_reset(void *native, const lanepool_script *script);
bool lanepool_postgres_read_reset(void *native);
bool lanepool_postgres_finish_reset(void *native, const lanepool_script *script);

/* A round trip that changes nothing. */
bool lanepool_postgres_ping(void *native);

void lanepool_postgres_drop_notifications(void *native);

lanepool_target lanepool_postgres_target(void *native);

/* Asks the server whether libpq would still accept it. */
bool lanepool_postgres_satisfies(void *native, lanepool_target target);

/* Whether the server has reported that transactions may write unless they ask not to. */
bool lanepool_postgres_is_writable(const void *native);

#endif
