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
                           " ms (in use: %u of %u, waiting: %u, idle elsewhere: %u)%s",
                           label.text, template->timeout_ms, stats.in_use, stats.max_size,
                           stats.waiting, stats.idle_elsewhere,
                           template->is_transaction_mode
                               ? ""
                               : ". A task keeps its connection until it ends or calls release()");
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

static const char *sqlstate_of(const zval *info)
{
    return Z_STRVAL_P(zend_hash_index_find(Z_ARR_P(info), 0));
}

/* 0 for an error of PDO's own, since the driver's code beside that is an older error's. */
static zend_long mysql_code_of(const zval *info)
{
    const char *sqlstate = sqlstate_of(info);

    return strcmp(sqlstate, "HY093") == 0 || strcmp(sqlstate, "IM001") == 0
               ? 0
               : zval_get_long(zend_hash_index_find(Z_ARR_P(info), 1));
}

bool lanepool_pdo_error_is_mysqls(const zval *info)
{
    const zend_long code = mysql_code_of(info);

    return code > 0 && (code < 2000 || code >= 3000);
}

/* libpq reads on after a fatal error, and so sees the break itself. */
bool lanepool_pdo_error_is_fatal(lp_dialect dialect, const zval *info)
{
    const zend_long code = dialect == LP_DIALECT_MYSQL ? mysql_code_of(info) : 0;

    /* Shutdown, killed, idle too long, gone away, and lost during a query. */
    return code == 1053 || code == 1927 || code == 4031 || code == 2006 || code == 2013;
}

bool lanepool_pdo_error_is_read_only(const lanepool_connection *connection, const zval *info)
{
    /* A transaction that asked to be read-only gets the same error on PostgreSQL, but another on
     * MySQL. */
    if (connection->dialect == LP_DIALECT_POSTGRES) {
        return strcmp(sqlstate_of(info), "25006") == 0 &&
               !lanepool_postgres_is_writable(connection->native);
    }
    const zend_long code = connection->dialect == LP_DIALECT_MYSQL ? mysql_code_of(info) : 0;
    return code == 1290 || code == 1836;
}
