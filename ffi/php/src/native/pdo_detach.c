#include "native/pdo_detach.h"

#include "native/pdo_handle.h"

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
    pdo_dbh_t *handle = lanepool_connected_handle(value);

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
            !(OBJ_FLAGS(object) & IS_OBJ_FREE_CALLED) &&
            lanepool_is_instance(object, "pdostatement")) {
            pdo_stmt_t *statement = php_pdo_stmt_fetch_object(object);

            if (statement->dbh && statement->dbh->methods == &detached_handle) {
                statement->methods = &detached_statement;
            }
        }
    }
}

bool lanepool_pdo_is_detached_persistent(const zval *value)
{
    const pdo_dbh_t *handle = lanepool_handle_of_pdo(value);

    return handle && handle->methods == &detached_handle && handle->is_persistent;
}
