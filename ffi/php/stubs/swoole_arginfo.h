/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: c826e97d292132807fbffe940b6b071fc5212a1f */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_SwooleTask_onTimer, 0, 0, IS_VOID, 0)
	ZEND_ARG_VARIADIC_TYPE_INFO(0, ignored, IS_MIXED, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_SwooleTask_onTurn, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()


ZEND_METHOD(Lanepool_SwooleTask, onTimer);
ZEND_METHOD(Lanepool_SwooleTask, onTurn);


static const zend_function_entry class_Lanepool_SwooleTask_methods[] = {
	ZEND_ME(Lanepool_SwooleTask, onTimer, arginfo_class_Lanepool_SwooleTask_onTimer, ZEND_ACC_PRIVATE|ZEND_ACC_STATIC)
	ZEND_ME(Lanepool_SwooleTask, onTurn, arginfo_class_Lanepool_SwooleTask_onTurn, ZEND_ACC_PRIVATE|ZEND_ACC_STATIC)
	ZEND_FE_END
};

static zend_class_entry *register_class_Lanepool_SwooleTask(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Lanepool", "SwooleTask", class_Lanepool_SwooleTask_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}
