/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 6522c06474a29a2d16c56cd0aad187a01bac9353 */

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_OxPHP_Shared_Pool___construct, 0, 0, 1)
	ZEND_ARG_TYPE_INFO(0, factory, IS_CALLABLE, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, destroy, IS_CALLABLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, maxSize, IS_LONG, 0, "32")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, idleTimeoutMs, IS_LONG, 0, "300000")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, name, IS_STRING, 1, "null")
	ZEND_ARG_OBJ_INFO_WITH_DEFAULT_VALUE(0, scope, Lanepool\\Scope, 0, "Lanepool\\Scope::Process")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, validate, IS_CALLABLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, reset, IS_CALLABLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, socket, IS_CALLABLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, maxLifetimeMs, IS_LONG, 0, "0")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, maxWaiters, IS_LONG, 0, "0")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, leakThresholdMs, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_OxPHP_Shared_Pool_acquire, 0, 0, OxPHP\\Shared\\Pool\\Handle, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_OxPHP_Shared_Pool_tryAcquire, 0, 0, OxPHP\\Shared\\Pool\\Handle, 1)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_OxPHP_Shared_Pool_acquireTimeout, 0, 1, OxPHP\\Shared\\Pool\\Handle, 0)
	ZEND_ARG_TYPE_INFO(0, ms, IS_LONG, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_with, 0, 1, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO(0, body, IS_CALLABLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_withTimeout, 0, 2, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO(0, body, IS_CALLABLE, 0)
	ZEND_ARG_TYPE_INFO(0, ms, IS_LONG, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_OxPHP_Shared_Pool_stats, 0, 0, OxPHP\\Shared\\Pool\\Stats, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_evict, 0, 0, IS_LONG, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_OxPHP_Shared_Pool_id arginfo_class_OxPHP_Shared_Pool_evict

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_invalidate, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool_resize, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, maxSize, IS_LONG, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_OxPHP_Shared_Pool_close arginfo_class_OxPHP_Shared_Pool_invalidate

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool___serialize, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_OxPHP_Shared_Pool___unserialize, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, data, IS_ARRAY, 0)
ZEND_END_ARG_INFO()


ZEND_METHOD(OxPHP_Shared_Pool, __construct);
ZEND_METHOD(OxPHP_Shared_Pool, acquire);
ZEND_METHOD(OxPHP_Shared_Pool, tryAcquire);
ZEND_METHOD(OxPHP_Shared_Pool, acquireTimeout);
ZEND_METHOD(OxPHP_Shared_Pool, with);
ZEND_METHOD(OxPHP_Shared_Pool, withTimeout);
ZEND_METHOD(OxPHP_Shared_Pool, stats);
ZEND_METHOD(OxPHP_Shared_Pool, evict);
ZEND_METHOD(OxPHP_Shared_Pool, id);
ZEND_METHOD(OxPHP_Shared_Pool, invalidate);
ZEND_METHOD(OxPHP_Shared_Pool, resize);
ZEND_METHOD(OxPHP_Shared_Pool, close);
ZEND_METHOD(OxPHP_Shared_Pool, __serialize);
ZEND_METHOD(OxPHP_Shared_Pool, __unserialize);


static const zend_function_entry class_OxPHP_Shared_Pool_methods[] = {
	ZEND_ME(OxPHP_Shared_Pool, __construct, arginfo_class_OxPHP_Shared_Pool___construct, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, acquire, arginfo_class_OxPHP_Shared_Pool_acquire, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, tryAcquire, arginfo_class_OxPHP_Shared_Pool_tryAcquire, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, acquireTimeout, arginfo_class_OxPHP_Shared_Pool_acquireTimeout, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, with, arginfo_class_OxPHP_Shared_Pool_with, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, withTimeout, arginfo_class_OxPHP_Shared_Pool_withTimeout, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, stats, arginfo_class_OxPHP_Shared_Pool_stats, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, evict, arginfo_class_OxPHP_Shared_Pool_evict, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, id, arginfo_class_OxPHP_Shared_Pool_id, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, invalidate, arginfo_class_OxPHP_Shared_Pool_invalidate, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, resize, arginfo_class_OxPHP_Shared_Pool_resize, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, close, arginfo_class_OxPHP_Shared_Pool_close, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, __serialize, arginfo_class_OxPHP_Shared_Pool___serialize, ZEND_ACC_PUBLIC)
	ZEND_ME(OxPHP_Shared_Pool, __unserialize, arginfo_class_OxPHP_Shared_Pool___unserialize, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};

static zend_class_entry *register_class_OxPHP_Shared_Pool(zend_class_entry *class_entry_OxPHP_Shared_Shareable)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "Pool", class_OxPHP_Shared_Pool_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES;
	zend_class_implements(class_entry, 1, class_entry_OxPHP_Shared_Shareable);

	return class_entry;
}
