/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: e1d41a281f98eb40d331241d5812b69f5f86197d */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_Handle_get, 0, 0, IS_MIXED, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_Handle_release, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_OxPHP_Shared_Pool_Handle_discard arginfo_class_OxPHP_Shared_Pool_Handle_release

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_Handle___serialize, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_Handle___unserialize, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, data, IS_ARRAY, 0)
ZEND_END_ARG_INFO()


ZEND_METHOD(OxPHP_Shared_Pool_Handle, get);
ZEND_METHOD(OxPHP_Shared_Pool_Handle, release);
ZEND_METHOD(OxPHP_Shared_Pool_Handle, discard);
ZEND_METHOD(OxPHP_Shared_Pool_Handle, __serialize);
ZEND_METHOD(OxPHP_Shared_Pool_Handle, __unserialize);


static const zend_function_entry class_OxPHP_Shared_Pool_Handle_methods[] = {
	ZEND_ME(OxPHP_Shared_Pool_Handle, get, arginfo_class_OxPHP_Shared_Pool_Handle_get, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Handle, release, arginfo_class_OxPHP_Shared_Pool_Handle_release, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Handle, discard, arginfo_class_OxPHP_Shared_Pool_Handle_discard, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Handle, __serialize, arginfo_class_OxPHP_Shared_Pool_Handle___serialize, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool_Handle, __unserialize, arginfo_class_OxPHP_Shared_Pool_Handle___unserialize, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};

static zend_class_entry *register_class_OxPHP_Shared_Pool_Handle(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared\\Pool", "Handle", class_OxPHP_Shared_Pool_Handle_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);

	return class_entry;
}
