#include "driver/exception_guard.h"

#include "driver/driver.h"
#include "driver/label.h"

#include <Zend/zend_exceptions.h>
#include <Zend/zend_smart_str.h>
#include <main/php_syslog.h>

/*
 * The guard's frame is a nameless internal call. PHP would otherwise send an exception to the
 * script's frame below, or at shutdown, where there is none, turn it into a fatal error.
 */
static zend_function nameless_function = {.type = ZEND_INTERNAL_FUNCTION};

static void append_property(smart_str *entry, zend_object *exception, zend_known_string_id name)
{
    zval computed;
    zval *found;
    const zval *value;

    found = zend_read_property_ex(zend_get_exception_base(exception), exception, ZSTR_KNOWN(name),
                                  true, &computed);
    value = Z_ISREF_P(found) ? Z_REFVAL_P(found) : found;
    if (Z_TYPE_P(value) == IS_STRING) {
        smart_str_append(entry, Z_STR_P(value));
    } else if (Z_TYPE_P(value) == IS_LONG) {
        smart_str_append_long(entry, Z_LVAL_P(value));
    }
    if (found == &computed) {
        zval_ptr_dtor(&computed);
    }
}

/* Writes to the error log. A warning would call the script's error handler, which may throw. */
static void log_exception(zend_object *exception, const struct lanepool_driver *driver,
                          const char *what)
{
    smart_str entry = {0};

    smart_str_append_printf(&entry, "Lanepool: %s", what);
    if (driver) {
        smart_str_append_printf(&entry, " of pool %s", lanepool_label_of(driver).text);
    }
    smart_str_append_printf(&entry, " threw %s: ", ZSTR_VAL(exception->ce->name));
    append_property(&entry, exception, ZEND_STR_MESSAGE);
    smart_str_appends(&entry, " in ");
    append_property(&entry, exception, ZEND_STR_FILE);
    smart_str_appendc(&entry, ':');
    append_property(&entry, exception, ZEND_STR_LINE);
    smart_str_0(&entry);

    php_log_err_with_severity(ZSTR_VAL(entry.s), LOG_WARNING);
    smart_str_free(&entry);
}

void lanepool_guard_enter(lanepool_exception_guard *guard)
{
    *guard = (lanepool_exception_guard){
        .frame = {.func = &nameless_function, .prev_execute_data = EG(current_execute_data)},
        .exception = EG(exception),
        .opline_before_exception = EG(opline_before_exception),
    };
    EG(exception) = NULL;
    EG(current_execute_data) = &guard->frame;
}

static bool is_unwinding(const zend_object *exception)
{
    return zend_is_unwind_exit(exception) || zend_is_graceful_exit(exception);
}

void lanepool_guard_pass_on(lanepool_exception_guard *guard)
{
    zend_object *thrown = EG(exception);

    if (!thrown || is_unwinding(thrown) || (guard->exception && is_unwinding(guard->exception))) {
        return;
    }
    EG(exception) = NULL;
    if (guard->exception) {
        zend_exception_set_previous(guard->exception, thrown);
    } else {
        guard->exception = thrown;
        guard->began_unwinding = true;
    }
}

void lanepool_guard_catch(lanepool_exception_guard *guard, const struct lanepool_driver *driver,
                          const char *what)
{
    /* Dropping an exception runs destructors, which may throw again. */
    while (EG(exception)) {
        zend_object *dropped = EG(exception);
        bool exiting = guard->exception && zend_is_unwind_exit(guard->exception);

        EG(exception) = NULL;
        if (!is_unwinding(dropped)) {
            if (what) {
                log_exception(dropped, driver, what);
            }
        } else if (!exiting) {
            zend_object *unwinding = dropped;
            dropped = guard->exception;
            guard->exception = unwinding;
            guard->began_unwinding = true;
        }
        if (dropped) {
            OBJ_RELEASE(dropped);
        }
    }
}

void lanepool_guard_leave(lanepool_exception_guard *guard)
{
    zend_execute_data *caller = guard->frame.prev_execute_data;

    EG(current_execute_data) = caller;
    EG(opline_before_exception) = guard->opline_before_exception;
    EG(exception) = guard->exception;

    if (!guard->began_unwinding) {
        return;
    }
    if (!caller) {
        /* `exit` during shutdown ends the destructors, as it does from __destruct. */
        zend_throw_exception_internal(NULL);
    } else if (caller->func && ZEND_USER_CODE(caller->func->type)) {
        zend_rethrow_exception(caller);
    }
}
