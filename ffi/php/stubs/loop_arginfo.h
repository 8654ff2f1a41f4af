/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 13e222f68fc83262d464c7a3429828ff5eeb8e97 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_LoopCallbacks_onTimer, 0, 0, IS_VOID, 0)
	ZEND_ARG_VARIADIC_TYPE_INFO(0, ignored, IS_MIXED, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Lanepool_LoopCallbacks_onReadable arginfo_class_Lanepool_LoopCallbacks_onTimer

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_LoopCallbacks_resumeNext, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()


ZEND_METHOD(Lanepool_LoopCallbacks, onTimer);
ZEND_METHOD(Lanepool_LoopCallbacks, onReadable);
ZEND_METHOD(Lanepool_LoopCallbacks, resumeNext);


static const zend_function_entry class_Lanepool_LoopCallbacks_methods[] = {
	ZEND_ME(Lanepool_LoopCallbacks, onTimer, arginfo_class_Lanepool_LoopCallbacks_onTimer, ZEND_ACC_PRIVATE|ZEND_ACC_STATIC)
	ZEND_ME(Lanepool_LoopCallbacks, onReadable, arginfo_class_Lanepool_LoopCallbacks_onReadable, ZEND_ACC_PRIVATE|ZEND_ACC_STATIC)
	ZEND_ME(Lanepool_LoopCallbacks, resumeNext, arginfo_class_Lanepool_LoopCallbacks_resumeNext, ZEND_ACC_PRIVATE|ZEND_ACC_STATIC)
	ZEND_FE_END
};

static zend_class_entry *register_class_Lanepool_LoopCallbacks(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Lanepool", "LoopCallbacks", class_Lanepool_LoopCallbacks_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}
