#include "handles.h"

#include <dlfcn.h>

bool lanepool_is_instance(const zend_object *object, const char *lowercase_name)
{
    const zend_class_entry *ce =
        zend_hash_str_find_ptr(CG(class_table), lowercase_name, strlen(lowercase_name));

    return ce && ce->type == ZEND_INTERNAL_CLASS && instanceof_function(object->ce, ce);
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

#if __has_include(<ext/mysqlnd/mysqlnd.h>)
#include <ext/mysqlnd/mysqlnd.h>

void *lanepool_mysql_connection(zval *pdo)
{
    /* Every thread that fills this in finds the same address. */
    static MYSQLND *(*_Atomic connection_of)(zval *, unsigned int, unsigned int *);
    unsigned int capabilities = 0;

    if (!connection_of) {
        connection_of = dlsym(RTLD_DEFAULT, "zval_to_mysqlnd");
    }
    MYSQLND *connection = connection_of ? connection_of(pdo, 0, &capabilities) : NULL;
    /* The look-up exchanges the connection's client capabilities: put them back. */
    if (connection) {
        connection_of(pdo, capabilities, &capabilities);
    }
    return connection;
}
#else
void *lanepool_mysql_connection(zval *pdo)
{
    return NULL;
}
#endif
