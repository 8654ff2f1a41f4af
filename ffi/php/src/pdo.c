#include "pdo.h"

#include "descriptor.h"

#include <dlfcn.h>
#include <ext/pdo/php_pdo_driver.h>
#include <sys/socket.h>

/* By name, so that the extension loads without PDO. */
static bool is_instance(const zend_object *object, const char *lowercase_name)
{
    const zend_class_entry *ce =
        zend_hash_str_find_ptr(CG(class_table), lowercase_name, strlen(lowercase_name));

    return ce && ce->type == ZEND_INTERNAL_CLASS && instanceof_function(object->ce, ce);
}

bool lanepool_is_pdo(const zval *value)
{
    return Z_TYPE_P(value) == IS_OBJECT && is_instance(Z_OBJ_P(value), "pdo");
}

/* The handle of a PDO whose layout is the one that we were built for, or NULL. */
static pdo_dbh_t *handle_of(const zval *value)
{
    if (!lanepool_is_pdo(value) || (OBJ_FLAGS(Z_OBJ_P(value)) & IS_OBJ_FREE_CALLED) ||
        Z_OBJ_HT_P(value)->offset != (int)offsetof(pdo_dbh_object_t, std)) {
        return NULL;
    }
    return Z_PDO_DBH_P(value);
}

static pdo_dbh_t *connected_handle(const zval *value)
{
    pdo_dbh_t *handle = handle_of(value);
    bool connected = handle && handle->driver && handle->driver_data;

    return connected && handle->driver->api_version == PDO_DRIVER_API ? handle : NULL;
}

/* ---- Finding the socket ---- */

static void set_goodbye(lp_hang_up *hang_up, const unsigned char message[5])
{
    hang_up->goodbye_length = 5;
    memcpy(hang_up->goodbye, message, hang_up->goodbye_length);
}

static int postgres_descriptor(const pdo_dbh_t *handle, lp_hang_up *hang_up)
{
    static const unsigned char terminate[] = {'X', 0, 0, 0, 4};
    int (*uses_tls)(const void *) = dlsym(RTLD_DEFAULT, "PQsslInUse");
    int (*uses_gss)(const void *) = dlsym(RTLD_DEFAULT, "PQgssEncInUse");
    int (*status_of)(const void *) = dlsym(RTLD_DEFAULT, "PQstatus");
    int (*socket_of)(const void *) = dlsym(RTLD_DEFAULT, "PQsocket");
    /* The driver's private struct starts with libpq's connection. */
    const void *connection = *(void **)handle->driver_data;
    const int connection_ok = 0;

    if (!status_of || !socket_of || !connection || status_of(connection) != connection_ok) {
        return -1;
    }
    if (uses_tls && !uses_tls(connection) && !(uses_gss && uses_gss(connection))) {
        set_goodbye(hang_up, terminate);
    }
    return socket_of(connection);
}

#if __has_include(<ext/mysqlnd/mysqlnd.h>)

#include <ext/mysqlnd/mysqlnd.h>

static MYSQLND *mysql_connection(zval *pdo)
{
    MYSQLND *(*connection_of)(zval *, unsigned int, unsigned int *) =
        dlsym(RTLD_DEFAULT, "zval_to_mysqlnd");
    unsigned int capabilities = 0;

    MYSQLND *connection = connection_of ? connection_of(pdo, 0, &capabilities) : NULL;
    /* The look-up exchanges the connection's client capabilities: put them back. */
    if (connection) {
        connection_of(pdo, capabilities, &capabilities);
    }
    return connection;
}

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

static int mysql_descriptor(zval *pdo, lp_hang_up *hang_up)
{
    static const unsigned char quit[] = {1, 0, 0, 0, 1};
    const MYSQLND *connection = mysql_connection(pdo);
    int descriptor = -1;

    if (!connection) {
        return -1;
    }
    const MYSQLND_VIO *vio = connection->data ? connection->data->vio : NULL;
    if (vio && vio->data && vio->data->stream) {
        lanepool_descriptor_of_stream(vio->data->stream, &descriptor);

        const MYSQLND_PFC *codec = connection->data->protocol_frame_codec;
        if (!vio->data->ssl && codec && codec->data && !codec->data->compressed) {
            set_goodbye(hang_up, quit);
        }
    }
    return descriptor;
}

#else

static void *mysql_connection(zval *pdo)
{
    return NULL;
}

static lanepool_pdo_state mysql_state(const void *connection)
{
    return LANEPOOL_PDO_BROKEN;
}

static void mysql_set_last_id(void *connection, zend_ulong id)
{
}

static int mysql_descriptor(zval *pdo, lp_hang_up *hang_up)
{
    return -1;
}

#endif

static bool is_connected_stream_socket(int descriptor)
{
    struct sockaddr_storage peer;
    socklen_t peer_size = sizeof peer;
    int type = 0;
    socklen_t type_size = sizeof type;

    return getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 &&
           type == SOCK_STREAM &&
           getpeername(descriptor, (struct sockaddr *)&peer, &peer_size) == 0;
}

int lanepool_pdo_descriptor(zval *value, bool ours, lp_hang_up *hang_up)
{
    const pdo_dbh_t *handle = connected_handle(value);
    int descriptor = -1;

    if (!handle || (handle->is_persistent && !ours)) {
        return -1;
    }
    if (strcmp(handle->driver->driver_name, "pgsql") == 0) {
        descriptor = postgres_descriptor(handle, hang_up);
    } else if (strcmp(handle->driver->driver_name, "mysql") == 0) {
        descriptor = mysql_descriptor(value, hang_up);
    }
    return descriptor >= 0 && is_connected_stream_socket(descriptor) ? descriptor : -1;
}

/* ---- The state of a connection ---- */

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
    const pdo_dbh_t *handle = connected_handle(value);

    if (!handle || is_driver(handle, "mysql")) {
        return handle ? mysql_connection(value) : NULL;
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

/* ---- Detaching: a driver that does nothing takes the real one's place ---- */

static void close_nothing(pdo_dbh_t *handle)
{
}

/* Makes `new PDO` replace a persistent handle. */
static zend_result report_dead(pdo_dbh_t *handle)
{
    return FAILURE;
}

static void explain(pdo_dbh_t *handle, pdo_stmt_t *statement, zval *info)
{
    add_next_index_long(info, 0);
    add_next_index_string(info, "The connection belongs to the parent process");
}

static int refuse(pdo_stmt_t *statement)
{
    /* SQLSTATE: connection does not exist. */
    memcpy(statement->error_code, "08003", sizeof statement->error_code);
    return 0;
}

static int refuse_fetch(pdo_stmt_t *statement, enum pdo_fetch_orientation way, zend_long offset)
{
    return refuse(statement);
}

static int refuse_describe(pdo_stmt_t *statement, int column)
{
    return refuse(statement);
}

static int refuse_column(pdo_stmt_t *statement, int column, zval *result, enum pdo_param_type *type)
{
    return refuse(statement);
}

static const struct pdo_dbh_methods detached_handle = {
    .closer = close_nothing,
    .fetch_err = explain,
    .check_liveness = report_dead,
};

static const struct pdo_stmt_methods detached_statement = {
    .executer = refuse,
    .fetcher = refuse_fetch,
    .describer = refuse_describe,
    .get_col = refuse_column,
};

bool lanepool_pdo_detach(const zval *value)
{
    pdo_dbh_t *handle = connected_handle(value);

    if (handle) {
        handle->methods = &detached_handle;
        /* Every method, the drivers' own too, then takes the object for an unconstructed one. */
        handle->driver = NULL;
    }
    return handle != NULL;
}

void lanepool_pdo_detach_statements(void)
{
    const zend_objects_store *store = &EG(objects_store);

    for (uint32_t i = 1; i < store->top; i++) {
        zend_object *object = store->object_buckets[i];

        if (IS_OBJ_VALID(object) && object->handlers->offset == (int)offsetof(pdo_stmt_t, std) &&
            !(OBJ_FLAGS(object) & IS_OBJ_FREE_CALLED) && is_instance(object, "pdostatement")) {
            pdo_stmt_t *statement = php_pdo_stmt_fetch_object(object);

            if (statement->dbh && statement->dbh->methods == &detached_handle) {
                statement->methods = &detached_statement;
            }
        }
    }
}

bool lanepool_pdo_is_detached_persistent(const zval *value)
{
    const pdo_dbh_t *handle = handle_of(value);

    return handle && handle->methods == &detached_handle && handle->is_persistent;
}
