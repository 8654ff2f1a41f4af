/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: b32aaa74d56766d017cefd2732a48584d58c7387 */

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_OxPHP_Shared_Registry___construct, 0, 0, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_OxPHP_Shared_Registry_pool, 0, 2, OxPHP\\Shared\\Pool, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, factory, IS_CALLABLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Registry_remove, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Registry_keys, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()


ZEND_METHOD(OxPHP_Shared_Registry, __construct);
ZEND_METHOD(OxPHP_Shared_Registry, pool);
ZEND_METHOD(OxPHP_Shared_Registry, remove);
ZEND_METHOD(OxPHP_Shared_Registry, keys);


static const zend_function_entry class_OxPHP_Shared_Registry_methods[] = {
	ZEND_ME(OxPHP_Shared_Registry, __construct, arginfo_class_OxPHP_Shared_Registry___construct, ZEND_ACC_PRIVATE)
	ZEND_ME(OxPHP_Shared_Registry, pool, arginfo_class_OxPHP_Shared_Registry_pool, ZEND_ACC_PUBLIC|ZEND_ACC_STATIC)
	ZEND_ME(OxPHP_Shared_Registry, remove, arginfo_class_OxPHP_Shared_Registry_remove, ZEND_ACC_PUBLIC|ZEND_ACC_STATIC)
	ZEND_ME(OxPHP_Shared_Registry, keys, arginfo_class_OxPHP_Shared_Registry_keys, ZEND_ACC_PUBLIC|ZEND_ACC_STATIC)
	ZEND_FE_END
};

static zend_class_entry *register_class_OxPHP_Shared_Registry(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "Registry", class_OxPHP_Shared_Registry_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}
