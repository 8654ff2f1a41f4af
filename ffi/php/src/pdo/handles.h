/* Getting from a PHP value to PDO's handle, and to mysqlnd's. Each gives NULL for any other value.
 */
#ifndef LANEPOOL_PDO_HANDLES_H
#define LANEPOOL_PDO_HANDLES_H

#include "../pdo.h"

#include <ext/pdo/php_pdo_driver.h>

/* By name, so that the extension loads without PDO. */
bool lanepool_is_instance(const zend_object *object, const char *lowercase_name);

/* Only if its layout is the one that we were built for. */
pdo_dbh_t *lanepool_handle_of_pdo(const zval *value);
pdo_dbh_t *lanepool_connected_handle(const zval *value);

static zend_always_inline bool lanepool_is_driver(const pdo_dbh_t *handle, const char *name)
{
    return handle->driver && handle->driver->driver_name_len == strlen(name) &&
           memcmp(handle->driver->driver_name, name, strlen(name)) == 0;
}

/* A MYSQLND. */
void *lanepool_mysql_connection(zval *pdo);

#endif
