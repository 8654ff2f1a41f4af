#include "driver/full_server.h"

#include "native/pdo_handle.h"
#include "support/rules.h"

#include <Zend/zend_exceptions.h>

/* Frameworks wrap the driver's exception in their own. A script can make the chain a cycle. */
#define DEEPEST_CAUSE 8

static bool is_a(const zend_object *object, const char *lowercase_class)
{
    const zend_class_entry *ce = lanepool_find_class(lowercase_class);

    return ce && instanceof_function(object->ce, ce);
}

/* From its slot, so that no __get() runs. */
static const zval *property(zend_object *exception, zend_known_string_id name)
{
    const zend_property_info *info =
        zend_hash_find_ptr(&zend_get_exception_base(exception)->properties_info, ZSTR_KNOWN(name));
    const zval *value = OBJ_PROP(exception, info->offset);

    return Z_ISREF_P(value) ? Z_REFVAL_P(value) : value;
}

static lanepool_bytes text_of(const zval *value)
{
    return Z_TYPE_P(value) == IS_STRING ? lanepool_bytes_of(Z_STR_P(value))
                                        : (lanepool_bytes){ZEND_STRL("")};
}

static bool says_server_is_full(zend_object *exception)
{
    if (!is_a(exception, "pdoexception") && !is_a(exception, "mysqli_sql_exception")) {
        return false;
    }
    const zval *code = property(exception, ZEND_STR_CODE);
    return lanepool_error_means_full_server(Z_TYPE_P(code) == IS_LONG ? Z_LVAL_P(code) : 0,
                                            text_of(code),
                                            text_of(property(exception, ZEND_STR_MESSAGE)));
}

static bool is_caused_by_full_server(zend_object *exception)
{
    /* `exit` and the end of a fiber are no Throwable. */
    for (int depth = 0; depth < DEEPEST_CAUSE && exception &&
                        instanceof_function(exception->ce, zend_ce_throwable);
         depth++) {
        if (says_server_is_full(exception)) {
            return true;
        }
        const zval *previous = property(exception, ZEND_STR_PREVIOUS);
        exception = Z_TYPE_P(previous) == IS_OBJECT ? Z_OBJ_P(previous) : NULL;
    }
    return false;
}

/* An exception that is not the login's own must reach the script. */
bool lanepool_has_met_full_server(lanepool_driver *driver)
{
    const bool was_heard = driver->heard_server_is_full;

    driver->heard_server_is_full = false;
    if (!EG(exception)) {
        return was_heard;
    }
    return !driver->was_interrupted && ((was_heard && is_a(EG(exception), "pdoexception")) ||
                                        is_caused_by_full_server(EG(exception)));
}

lp_status lanepool_resume_on_full_server(lanepool_driver *driver, lp_op *op,
                                         zend_object **set_aside)
{
    const lp_status next = lp_op_server_full(op);

    /* Only a failure is reported to a strategy. */
    if (EG(exception) && next != LP_CREATE_FAILED && next != LP_DO_REPORT) {
        zend_object *earlier = *set_aside;

        GC_ADDREF(*set_aside = EG(exception));
        zend_clear_exception();
        if (earlier) {
            OBJ_RELEASE(earlier);
        }
    }
    /* The wait may be served ahead of older ones. */
    driver->knows_tasks = true;
    return next;
}

void lanepool_settle_refusal(zend_object *set_aside, lp_status result)
{
    if (!set_aside) {
        return;
    }
    if (!EG(exception) && (result == LP_CREATE_FAILED || result == LP_DEADLOCK)) {
        zend_throw_exception_internal(set_aside);
    } else {
        OBJ_RELEASE(set_aside);
    }
}
