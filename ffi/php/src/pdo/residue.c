/* What one borrower leaves in a driver's private struct, and no method of the driver clears. */
#include "handles.h"

/* How the structs of pdo_pgsql and pdo_mysql both begin. */
typedef struct driver_handle {
    void *connection;
    unsigned int flags;
    struct {
        const char *file;
        int line;
        unsigned int code;
        char *message;
    } error;
} driver_handle;

bool lanepool_pdo_forget_error(pdo_dbh_t *handle)
{
    driver_handle *private = handle->driver_data;
    zval info;

    array_init(&info);
    handle->methods->fetch_err(handle, NULL, &info);
    zval *code = zend_hash_index_find(Z_ARR(info), 0);
    const zval *message = zend_hash_index_find(Z_ARR(info), 1);
    /* The struct is only written to once it has shown what the driver itself reports. */
    bool is_known = message && !lanepool_is_driver(handle, "sqlite") &&
                    zval_get_long(code) == private->error.code && private->error.message &&
                    strcmp(Z_STRVAL_P(message), private->error.message) == 0;
    if (is_known) {
        pefree(private->error.message, handle->is_persistent);
        private->error.message = NULL;
        private->error.code = 0;
    }
    zval_ptr_dtor(&info);
    return is_known || !message;
}

/* From PHP 8.5 pdo_pgsql notes the statement that it ran last, and leaves the pointer dangling if
 * that was not prepared by name. The next lazy fetch would follow it. */
void lanepool_pdo_forget_statement(const pdo_dbh_t *handle, const void *statement_data)
{
#if PHP_VERSION_ID >= 80500
    const size_t running_statement = 10;
    const void **words = handle->driver_data;

    if (lanepool_is_driver(handle, "pgsql") && words[running_statement] == statement_data) {
        words[running_statement] = NULL;
    }
#endif
}
