/* What differs between the client libraries of PDO's drivers. `native` is a library's connection.
 */
#ifndef LANEPOOL_DATABASE_H
#define LANEPOOL_DATABASE_H

#include "support/rules.h"

#include <ext/pdo/php_pdo_driver.h>
#include <lanepool.h>

typedef enum lanepool_pdo_state {
    LANEPOOL_PDO_IDLE,
    LANEPOOL_PDO_IN_TRANSACTION,
    LANEPOOL_PDO_BUSY, /* a reply is unread */
    LANEPOOL_PDO_BROKEN
} lanepool_pdo_state;

typedef struct lanepool_database {
    const char *driver;       /* as a DSN begins */
    const char *driver_class; /* from PHP 8.4, in lower case */
    /* NULL if the library is not one that can be examined. */
    void *(*native_of)(zval *pdo);
    /* What the client knows, without asking the server. */
    lanepool_pdo_state (*state)(const pdo_dbh_t *handle, void *native);
    lanepool_reply (*last_reply)(void *native);
    /* The socket or -1, and on a plaintext link its goodbye. NULL where there is none. */
    int (*descriptor)(void *native, lp_hang_up *hang_up);
} lanepool_database;

/* The private structs of pdo_pgsql and pdo_sqlite both begin with their library's connection. */
static inline void *lanepool_first_word_of_driver(zval *pdo)
{
    return *(void **)Z_PDO_DBH_P(pdo)->driver_data;
}

static inline void lanepool_set_goodbye(lp_hang_up *hang_up, const void *goodbye, size_t length)
{
    hang_up->goodbye_length = (uint32_t)length;
    memcpy(hang_up->goodbye, goodbye, length);
}

#endif
