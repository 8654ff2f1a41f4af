#include "support/exceptions.h"

#include "../../stubs/exceptions_arginfo.h"

zend_class_entry *lanepool_shared_exception_ce;
zend_class_entry *lanepool_timeout_exception_ce;
zend_class_entry *lanepool_deadlock_exception_ce;
zend_class_entry *lanepool_type_exception_ce;
zend_class_entry *lanepool_stale_handle_exception_ce;
zend_class_entry *lanepool_uninitialized_exception_ce;
zend_class_entry *lanepool_closed_exception_ce;
zend_class_entry *lanepool_capacity_exception_ce;
zend_class_entry *lanepool_pool_exception_ce;

void lanepool_exceptions_register(void)
{
    zend_class_entry *async = register_class_OxPHP_Async_AsyncException(zend_ce_exception);
    zend_class_entry *shared = register_class_OxPHP_Shared_SharedException(zend_ce_exception);

    lanepool_timeout_exception_ce = register_class_OxPHP_Shared_OperationTimeoutException(async);
    lanepool_deadlock_exception_ce = register_class_OxPHP_Shared_DeadlockException(async);

    lanepool_shared_exception_ce = shared;
    lanepool_type_exception_ce = register_class_OxPHP_Shared_TypeException(shared);
    lanepool_stale_handle_exception_ce = register_class_OxPHP_Shared_StaleHandleException(shared);
    lanepool_uninitialized_exception_ce =
        register_class_OxPHP_Shared_UninitializedException(shared);
    lanepool_closed_exception_ce = register_class_OxPHP_Shared_ClosedException(shared);
    lanepool_capacity_exception_ce = register_class_OxPHP_Shared_CapacityException(shared);
}

static void refuse(const zend_object *object, const char *done)
{
    zend_throw_exception_ex(lanepool_shared_exception_ce, 0, "%s cannot be %s",
                            ZSTR_VAL(object->ce->name), done);
}

zend_object *lanepool_refuse_clone(zend_object *object)
{
    refuse(object, "cloned");
    /* The VM wants a result all the same, and frees it as it unwinds. */
    GC_ADDREF(object);
    return object;
}

void lanepool_refuse_serialize(zend_execute_data *execute_data)
{
    ZEND_PARSE_PARAMETERS_NONE();
    refuse(Z_OBJ_P(ZEND_THIS), "serialized");
}

void lanepool_refuse_unserialize(zend_execute_data *execute_data)
{
    HashTable *data;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "h", &data) == SUCCESS) {
        refuse(Z_OBJ_P(ZEND_THIS), "unserialized");
    }
}
