/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 6ed367b5dee457321b5c08c2a7a6d056b62fa099 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_TaskEnd_tell, 0, 0, IS_VOID, 0)
	ZEND_ARG_VARIADIC_TYPE_INFO(0, ignored, IS_MIXED, 0)
ZEND_END_ARG_INFO()


ZEND_METHOD(Lanepool_TaskEnd, tell);


static const zend_function_entry class_Lanepool_TaskEnd_methods[] = {
	ZEND_ME(Lanepool_TaskEnd, tell, arginfo_class_Lanepool_TaskEnd_tell, ZEND_ACC_PRIVATE)
	ZEND_FE_END
};

static zend_class_entry *register_class_Lanepool_TaskEnd(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Lanepool", "TaskEnd", class_Lanepool_TaskEnd_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}
