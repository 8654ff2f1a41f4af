#include "pooled.h"

#include "../label.h"

#include <Zend/zend_exceptions.h>

void lanepool_pdo_throw(const char *sqlstate, const char *format, ...)
{
    zend_class_entry *ce = lanepool_pdo.exception;
    va_list arguments;
    zval info;

    va_start(arguments, format);
    zend_string *text = zend_vstrpprintf(0, format, arguments);
    va_end(arguments);

    zend_object *exception =
        zend_throw_exception_ex(ce, 0, "SQLSTATE[%s]: %s", sqlstate, ZSTR_VAL(text));
    array_init(&info);
    add_next_index_string(&info, sqlstate);
    add_next_index_null(&info);
    add_next_index_str(&info, text);
    zend_update_property_string(ce, exception, ZEND_STRL("code"), sqlstate);
    zend_update_property(ce, exception, ZEND_STRL("errorInfo"), &info);
    zval_ptr_dtor(&info);
}

/* Frameworks retry on phrases such as "timed out" and "deadlock", so these have none. */
void lanepool_pdo_throw_refusal(const lanepool_template *template, lp_status status)
{
    const lanepool_label label = lanepool_label_of(template->driver);
    lp_stats stats = LP_STATS_INIT;

    if (status == LP_TIMEOUT) {
        lp_pool_stats(template->driver->engine, &stats);
        lanepool_pdo_throw("HYT00",
                           "Pool %s had no free connection within %" PRIu64
                           " ms (in use: %u of %u, waiting: %u, idle elsewhere: %u)",
                           label.text, template->timeout_ms, stats.in_use, stats.max_size,
                           stats.waiting, stats.idle_elsewhere);
    } else {
        lanepool_pdo_throw("08004", "Pool %s: %s", label.text, lanepool_explain(status));
    }
}

void lanepool_pdo_error_info(pdo_dbh_t *handle, pdo_stmt_t *statement, zval *info)
{
    array_init(info);
    add_next_index_string(info, statement ? statement->error_code : handle->error_code);
    if (handle->methods->fetch_err) {
        handle->methods->fetch_err(handle, statement, info);
    }
    while (zend_hash_num_elements(Z_ARR_P(info)) < 3) {
        add_next_index_null(info);
    }
}

bool lanepool_pdo_error_is_fatal(lp_dialect dialect, const zval *info)
{
    /* Shutdown, killed, idle too long, gone away, and lost during a query. */
    static const zend_long mysql_codes[] = {1053, 1927, 4031, 2006, 2013};
    const char *sqlstate = Z_STRVAL_P(zend_hash_index_find(Z_ARR_P(info), 0));
    zend_long code = zval_get_long(zend_hash_index_find(Z_ARR_P(info), 1));

    if (dialect == LP_DIALECT_POSTGRES) {
        return strncmp(sqlstate, "57P", 3) == 0 || strcmp(sqlstate, "25P03") == 0;
    }
    /* These two come from PDO itself, and the driver's code beside them is an older error's. */
    if (dialect != LP_DIALECT_MYSQL || strcmp(sqlstate, "HY093") == 0 ||
        strcmp(sqlstate, "IM001") == 0) {
        return false;
    }
    for (size_t i = 0; i < sizeof mysql_codes / sizeof *mysql_codes; i++) {
        if (code == mysql_codes[i]) {
            return true;
        }
    }
    return false;
}
