/* What a client library knows of its transaction. */
#include "handles.h"

#include "mysql.h"
#include "postgres.h"
#include "quiet.h"
#include "sqlite.h"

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
#else
static lanepool_pdo_state mysql_state(const void *connection)
{
    return LANEPOOL_PDO_BROKEN;
}
#endif

void *lanepool_pdo_native(zval *value)
{
    const pdo_dbh_t *handle = lanepool_connected_handle(value);

    if (!handle || lanepool_is_driver(handle, "mysql")) {
        return handle ? lanepool_mysql_connection(value) : NULL;
    }
    bool is_known = lanepool_is_driver(handle, "pgsql")
                        ? lanepool_postgres_load()
                        : lanepool_is_driver(handle, "sqlite") && lanepool_sqlite_load();
    /* Both drivers' private structs start with the library's connection. */
    return is_known ? *(void **)handle->driver_data : NULL;
}

lanepool_pdo_state lanepool_pdo_state_of(pdo_dbh_t *handle, void *native)
{
    /* libpq's: idle, active, in a transaction, in a failed one, and no connection. */
    static const lanepool_pdo_state postgres_states[] = {
        LANEPOOL_PDO_IDLE, LANEPOOL_PDO_BUSY, LANEPOOL_PDO_IN_TRANSACTION,
        LANEPOOL_PDO_IN_TRANSACTION, LANEPOOL_PDO_BROKEN};

    if (lanepool_is_driver(handle, "pgsql")) {
        return postgres_states[MIN((unsigned int)lanepool_postgres_transaction_status(native), 4)];
    }
    if (lanepool_is_driver(handle, "sqlite")) {
        bool in_transaction = handle->in_txn || lanepool_sqlite_is_in_transaction(native);
        return in_transaction ? LANEPOOL_PDO_IN_TRANSACTION : LANEPOOL_PDO_IDLE;
    }
    return lanepool_is_driver(handle, "mysql") ? mysql_state(native) : LANEPOOL_PDO_BROKEN;
}

static bool is_in_transaction(pdo_dbh_t *handle, void *native)
{
    if (native && lanepool_is_driver(handle, "sqlite")) {
        return lanepool_pdo_state_of(handle, native) == LANEPOOL_PDO_IN_TRANSACTION;
    }
    return handle->methods->in_transaction ? handle->methods->in_transaction(handle)
                                           : handle->in_txn;
}

bool lanepool_pdo_end_transaction(zval *value)
{
    pdo_dbh_t *handle = lanepool_connected_handle(value);
    lanepool_quiet quiet;

    if (!handle) {
        return true;
    }
    void *native = lanepool_pdo_native(value);
    /* Without autocommit a statement that fails opens one, and MySQL's error does not say so. */
    bool is_unknown = native && lanepool_is_driver(handle, "mysql") &&
                      lanepool_mysql_last_reply(native).hides_transaction;
    if (!is_unknown && !is_in_transaction(handle, native)) {
        return true;
    }
    lanepool_quiet_enter(&quiet);
    bool is_rolled_back = handle->methods->rollback && handle->methods->rollback(handle);
    lanepool_quiet_leave(&quiet);
    handle->in_txn = handle->in_txn && !is_rolled_back;
    return is_rolled_back && !is_in_transaction(handle, native);
}
