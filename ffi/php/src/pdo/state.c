/* What a client library knows of its transaction and its last insert. */
#include "handles.h"

#include <dlfcn.h>

#if __has_include(<ext/mysqlnd/mysqlnd.h>)
#include <ext/mysqlnd/mysqlnd.h>

static lanepool_pdo_state mysql_state(const MYSQLND *connection)
{
    const MYSQLND_CONN_DATA *data = connection->data;

    if (data->state.state == CONN_READY) {
        bool in_transaction = data->upsert_status->server_status & SERVER_STATUS_IN_TRANS;
        return in_transaction ? LANEPOOL_PDO_IN_TRANSACTION : LANEPOOL_PDO_IDLE;
    }
    return data->state.state == CONN_QUIT_SENT ? LANEPOOL_PDO_BROKEN : LANEPOOL_PDO_BUSY;
}

static void mysql_set_last_id(MYSQLND *connection, zend_ulong id)
{
    connection->data->upsert_status->last_insert_id = id;
}
#else
static lanepool_pdo_state mysql_state(const void *connection)
{
    return LANEPOOL_PDO_BROKEN;
}

static void mysql_set_last_id(void *connection, zend_ulong id)
{
}
#endif

/* Every thread that fills these in finds the same addresses. */
static int (*_Atomic postgres_transaction_status)(const void *);
static int (*_Atomic sqlite_autocommit)(void *);
static void (*_Atomic sqlite_set_last_id)(void *, int64_t);

/* The three that are pooled differ in their first letter. */
static bool is_driver(const pdo_dbh_t *handle, const char *name)
{
    return handle->driver && handle->driver->driver_name[0] == name[0];
}

void *lanepool_pdo_native(zval *value)
{
    const pdo_dbh_t *handle = lanepool_connected_handle(value);

    if (!handle || is_driver(handle, "mysql")) {
        return handle ? lanepool_mysql_connection(value) : NULL;
    }
    postgres_transaction_status = dlsym(RTLD_DEFAULT, "PQtransactionStatus");
    sqlite_autocommit = dlsym(RTLD_DEFAULT, "sqlite3_get_autocommit");
    sqlite_set_last_id = dlsym(RTLD_DEFAULT, "sqlite3_set_last_insert_rowid");

    bool is_known = is_driver(handle, "pgsql") ? postgres_transaction_status != NULL
                                               : sqlite_autocommit && sqlite_set_last_id;
    /* Both drivers' private structs start with the library's connection. */
    return is_known ? *(void **)handle->driver_data : NULL;
}

lanepool_pdo_state lanepool_pdo_state_of(pdo_dbh_t *handle, void *native)
{
    /* libpq's: idle, active, in a transaction, in a failed one, and no connection. */
    static const lanepool_pdo_state postgres_states[] = {
        LANEPOOL_PDO_IDLE, LANEPOOL_PDO_BUSY, LANEPOOL_PDO_IN_TRANSACTION,
        LANEPOOL_PDO_IN_TRANSACTION, LANEPOOL_PDO_BROKEN};

    if (is_driver(handle, "pgsql")) {
        return postgres_states[MIN((unsigned int)postgres_transaction_status(native), 4)];
    }
    if (is_driver(handle, "sqlite")) {
        bool in_transaction = handle->in_txn || !sqlite_autocommit(native);
        return in_transaction ? LANEPOOL_PDO_IN_TRANSACTION : LANEPOOL_PDO_IDLE;
    }
    return is_driver(handle, "mysql") ? mysql_state(native) : LANEPOOL_PDO_BROKEN;
}

bool lanepool_pdo_is_aborted(const pdo_dbh_t *handle, void *native)
{
    const int in_failed_transaction = 3;

    return is_driver(handle, "pgsql") &&
           postgres_transaction_status(native) == in_failed_transaction;
}

void lanepool_pdo_set_last_id(const pdo_dbh_t *handle, void *native, zend_ulong id)
{
    if (is_driver(handle, "sqlite")) {
        sqlite_set_last_id(native, (int64_t)id);
    } else if (is_driver(handle, "mysql")) {
        mysql_set_last_id(native, id);
    }
}
