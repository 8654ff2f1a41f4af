#include "native/pdo_handle.h"

#include "native/libpq.h"
#include "native/mysqlnd.h"
#include "native/sqlite.h"
#include "support/quiet.h"

#include <sys/socket.h>

const lanepool_database *const lanepool_databases[] = {
    [LP_DIALECT_POSTGRES] = &lanepool_postgres,
    [LP_DIALECT_MYSQL] = &lanepool_mysql,
    [LP_DIALECT_SQLITE] = &lanepool_sqlite,
};

zend_class_entry *lanepool_find_class(const char *lowercase_name)
{
    zend_class_entry *ce =
        zend_hash_str_find_ptr(CG(class_table), lowercase_name, strlen(lowercase_name));

    return ce && ce->type == ZEND_INTERNAL_CLASS ? ce : NULL;
}

bool lanepool_is_instance(const zend_object *object, const char *lowercase_name)
{
    const zend_class_entry *ce = lanepool_find_class(lowercase_name);

    return ce && instanceof_function(object->ce, ce);
}

bool lanepool_is_pdo(const zval *value)
{
    return Z_TYPE_P(value) == IS_OBJECT && lanepool_is_instance(Z_OBJ_P(value), "pdo");
}

pdo_dbh_t *lanepool_handle_of_pdo(const zval *value)
{
    if (!lanepool_is_pdo(value) || (OBJ_FLAGS(Z_OBJ_P(value)) & IS_OBJ_FREE_CALLED) ||
        Z_OBJ_HT_P(value)->offset != (int)offsetof(pdo_dbh_object_t, std)) {
        return NULL;
    }
    return Z_PDO_DBH_P(value);
}

pdo_dbh_t *lanepool_connected_handle(const zval *value)
{
    pdo_dbh_t *handle = lanepool_handle_of_pdo(value);
    bool connected = handle && handle->driver && handle->driver_data;

    return connected && handle->driver->api_version == PDO_DRIVER_API ? handle : NULL;
}

void lanepool_pdo_call(zend_object *pdo, const char *lowercase_name, zval *result, uint32_t count,
                       zval *arguments)
{
    const zend_class_entry *root = pdo->ce;

    while (root->parent) {
        root = root->parent;
    }
    zend_function *method =
        zend_hash_str_find_ptr(&root->function_table, lowercase_name, strlen(lowercase_name));
    zend_call_known_instance_method(method, pdo, result, count, arguments);
}

const char *lanepool_dsn_resolve(const char *dsn)
{
    char *alias = NULL;
    char setting[512];

    if (strchr(dsn, ':')) {
        return dsn;
    }
    snprintf(setting, sizeof setting, "pdo.dsn.%s", dsn);
    return cfg_get_string(setting, &alias) == SUCCESS ? alias : dsn;
}

static bool find_dialect(const char *driver, size_t length, lp_dialect *dialect)
{
    for (*dialect = 0; *dialect < LANEPOOL_DATABASE_COUNT; ++*dialect) {
        const char *known = lanepool_databases[*dialect]->driver;

        if (strlen(known) == length && memcmp(known, driver, length) == 0) {
            return true;
        }
    }
    return false;
}

bool lanepool_dsn_dialect(const char *dsn, lp_dialect *dialect)
{
    const char *colon = strchr(dsn, ':');

    return colon && find_dialect(dsn, (size_t)(colon - dsn), dialect);
}

bool lanepool_pdo_dialect(const pdo_dbh_t *handle, lp_dialect *dialect)
{
    return find_dialect(handle->driver->driver_name, handle->driver->driver_name_len, dialect);
}

bool lanepool_swoole_has_pdo_pgsql(void)
{
    return zend_get_constant_str(ZEND_STRL("SWOOLE_HOOK_PDO_PGSQL")) != NULL;
}

bool lanepool_pdo_has_driver(lp_dialect dialect)
{
    char module[32];

    snprintf(module, sizeof module, "pdo_%s", lanepool_databases[dialect]->driver);
    return zend_hash_str_exists(&module_registry, module, strlen(module)) ||
           (dialect == LP_DIALECT_POSTGRES && lanepool_swoole_has_pdo_pgsql());
}

/* Gives the client library's connection, or NULL. */
static void *examine(zval *value, const pdo_dbh_t *handle, lp_dialect *dialect)
{
    return lanepool_pdo_dialect(handle, dialect) ? lanepool_databases[*dialect]->native_of(value)
                                                 : NULL;
}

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

int lanepool_pdo_descriptor(zval *value, lp_hang_up *hang_up)
{
    const pdo_dbh_t *handle = lanepool_connected_handle(value);
    lp_dialect dialect;
    void *native = handle && !handle->is_persistent ? examine(value, handle, &dialect) : NULL;

    if (!native || !lanepool_databases[dialect]->descriptor) {
        return -1;
    }
    const int descriptor = lanepool_databases[dialect]->descriptor(native, hang_up);
    return descriptor >= 0 && is_connected_stream_socket(descriptor) ? descriptor : -1;
}

static bool is_in_transaction(pdo_dbh_t *handle, void *native, lp_dialect dialect)
{
    if (native && dialect == LP_DIALECT_SQLITE) {
        return lanepool_sqlite.state(handle, native) == LANEPOOL_PDO_IN_TRANSACTION;
    }
    return handle->methods->in_transaction ? handle->methods->in_transaction(handle)
                                           : handle->in_txn;
}

bool lanepool_pdo_needs_rollback(zval *value)
{
    pdo_dbh_t *handle = lanepool_connected_handle(value);
    lp_dialect dialect;

    if (!handle) {
        return false;
    }
    void *native = examine(value, handle, &dialect);
    /* Without autocommit a statement that fails opens one, and MySQL's error does not say so. */
    bool is_unknown = native && lanepool_databases[dialect]->last_reply(native).hides_transaction;
    return is_unknown || is_in_transaction(handle, native, dialect);
}

bool lanepool_pdo_roll_back(zval *value)
{
    pdo_dbh_t *handle = lanepool_connected_handle(value);
    lanepool_quiet quiet;
    lp_dialect dialect;
    void *native = examine(value, handle, &dialect);

    lanepool_quiet_enter(&quiet);
    bool is_rolled_back = handle->methods->rollback && handle->methods->rollback(handle);
    lanepool_quiet_leave(&quiet);
    handle->in_txn = handle->in_txn && !is_rolled_back;
    return is_rolled_back && !is_in_transaction(handle, native, dialect);
}

bool lanepool_pdo_is_broken(zval *value)
{
    const pdo_dbh_t *handle = lanepool_connected_handle(value);
    lp_dialect dialect;
    void *native = handle ? examine(value, handle, &dialect) : NULL;

    return native && lanepool_databases[dialect]->state(handle, native) == LANEPOOL_PDO_BROKEN;
}

bool lanepool_pdo_remembers_error(pdo_dbh_t *handle)
{
    zval info;

    array_init(&info);
    handle->methods->fetch_err(handle, NULL, &info);
    const bool has_text = zend_hash_index_exists(Z_ARR(info), 1);
    zval_ptr_dtor(&info);
    return has_text;
}
