#include "pdo/errors.h"

#include "driver/refusal.h"

#include <Zend/zend_exceptions.h>

lanepool_pdo_classes lanepool_pdo;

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

void lanepool_pdo_throw_refusal(const lanepool_pooled_pdo *pooled, lp_status status)
{
    zend_string *reason =
        lanepool_explain_refusal(pooled->driver, status, pooled->timeout_ms,
                                 "A task keeps its connection until it ends or calls release()");

    lanepool_pdo_throw(status == LP_TIMEOUT ? "HYT00" : "08004", "%s", ZSTR_VAL(reason));
    zend_string_release(reason);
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

lanepool_error_kind lanepool_error_kind_of(lp_dialect dialect, const zval *info)
{
    if (!info) {
        return LANEPOOL_NO_ERROR;
    }
    const char *sqlstate = Z_STRVAL_P(zend_hash_index_find(Z_ARR_P(info), 0));
    return lanepool_classify_error(dialect, sqlstate,
                                   zval_get_long(zend_hash_index_find(Z_ARR_P(info), 1)));
}
