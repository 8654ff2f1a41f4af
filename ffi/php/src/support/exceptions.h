/* The exceptions of the OxPHP\Shared API. */
#ifndef LANEPOOL_EXCEPTIONS_H
#define LANEPOOL_EXCEPTIONS_H

#include "support/globals.h"

#include <Zend/zend_exceptions.h>

extern zend_class_entry *lanepool_shared_exception_ce;
extern zend_class_entry *lanepool_timeout_exception_ce;
extern zend_class_entry *lanepool_deadlock_exception_ce;
extern zend_class_entry *lanepool_type_exception_ce;
extern zend_class_entry *lanepool_stale_handle_exception_ce;
extern zend_class_entry *lanepool_uninitialized_exception_ce;
extern zend_class_entry *lanepool_closed_exception_ce;
extern zend_class_entry *lanepool_capacity_exception_ce;

/* Async\PoolException, which that API registers. A native callback that fails throws it. */
extern zend_class_entry *lanepool_pool_exception_ce;

void lanepool_exceptions_register(void);

/* Throws a TypeException that names the argument, and returns false, unless it is above 0. */
static zend_always_inline bool lanepool_check_positive(uint32_t position, zend_long value)
{
    if (UNEXPECTED(value <= 0)) {
        zend_argument_error(lanepool_type_exception_ce, position, "must be greater than 0");
        return false;
    }
    return true;
}

/* A clone_obj handler, and the bodies of __serialize and __unserialize: each throws. */
zend_object *lanepool_refuse_clone(zend_object *object);
void lanepool_refuse_serialize(zend_execute_data *execute_data);
void lanepool_refuse_unserialize(zend_execute_data *execute_data);

#endif
