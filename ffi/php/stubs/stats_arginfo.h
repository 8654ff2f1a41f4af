/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 8e40ada192691dcd560a38b9940549d561b8497b */

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_OxPHP_Shared_Pool_Stats___construct, 0, 0, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_Stats_inUse, 0, 0, IS_LONG, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_OxPHP_Shared_Pool_Stats_idle arginfo_class_OxPHP_Shared_Pool_Stats_inUse

#define arginfo_class_OxPHP_Shared_Pool_Stats_waiting arginfo_class_OxPHP_Shared_Pool_Stats_inUse

#define arginfo_class_OxPHP_Shared_Pool_Stats_size arginfo_class_OxPHP_Shared_Pool_Stats_inUse

#define arginfo_class_OxPHP_Shared_Pool_Stats_maxSize arginfo_class_OxPHP_Shared_Pool_Stats_inUse

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_Stats_utilization, 0, 0, IS_DOUBLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_Stats___debugInfo, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()


ZEND_METHOD(OxPHP_Shared_Pool_Stats, __construct);
ZEND_METHOD(OxPHP_Shared_Pool_Stats, inUse);
ZEND_METHOD(OxPHP_Shared_Pool_Stats, idle);
ZEND_METHOD(OxPHP_Shared_Pool_Stats, waiting);
ZEND_METHOD(OxPHP_Shared_Pool_Stats, size);
ZEND_METHOD(OxPHP_Shared_Pool_Stats, maxSize);
ZEND_METHOD(OxPHP_Shared_Pool_Stats, utilization);
ZEND_METHOD(OxPHP_Shared_Pool_Stats, __debugInfo);


static const zend_function_entry class_OxPHP_Shared_Pool_Stats_methods[] = {
	ZEND_ME(OxPHP_Shared_Pool_Stats, __construct, arginfo_class_OxPHP_Shared_Pool_Stats___construct, ZEND_ACC_PRIVATE)
	ZEND_ME(OxPHP_Shared_Pool_Stats, inUse, arginfo_class_OxPHP_Shared_Pool_Stats_inUse, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Stats, idle, arginfo_class_OxPHP_Shared_Pool_Stats_idle, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Stats, waiting, arginfo_class_OxPHP_Shared_Pool_Stats_waiting, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Stats, size, arginfo_class_OxPHP_Shared_Pool_Stats_size, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Stats, maxSize, arginfo_class_OxPHP_Shared_Pool_Stats_maxSize, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Stats, utilization, arginfo_class_OxPHP_Shared_Pool_Stats_utilization, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Stats, __debugInfo, arginfo_class_OxPHP_Shared_Pool_Stats___debugInfo, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};

static zend_class_entry *register_class_OxPHP_Shared_Pool_Stats(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared\\Pool", "Stats", class_OxPHP_Shared_Pool_Stats_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}
