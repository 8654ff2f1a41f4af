/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 1b732c959b1ef8ba310c16504c90b328977f319b */




static const zend_function_entry class_OxPHP_Async_AsyncException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_OxPHP_Shared_OperationTimeoutException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_OxPHP_Shared_DeadlockException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_OxPHP_Shared_SharedException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_OxPHP_Shared_TypeException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_OxPHP_Shared_StaleHandleException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_OxPHP_Shared_UninitializedException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_OxPHP_Shared_ClosedException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_OxPHP_Shared_CapacityException_methods[] = {
	ZEND_FE_END
};

static zend_class_entry *register_class_OxPHP_Async_AsyncException(zend_class_entry *class_entry_Exception)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Async", "AsyncException", class_OxPHP_Async_AsyncException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_Exception);

	return class_entry;
}

static zend_class_entry *register_class_OxPHP_Shared_OperationTimeoutException(zend_class_entry *class_entry_OxPHP_Async_AsyncException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "OperationTimeoutException", class_OxPHP_Shared_OperationTimeoutException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_OxPHP_Async_AsyncException);

	return class_entry;
}

static zend_class_entry *register_class_OxPHP_Shared_DeadlockException(zend_class_entry *class_entry_OxPHP_Async_AsyncException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "DeadlockException", class_OxPHP_Shared_DeadlockException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_OxPHP_Async_AsyncException);

	return class_entry;
}

static zend_class_entry *register_class_OxPHP_Shared_SharedException(zend_class_entry *class_entry_Exception)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "SharedException", class_OxPHP_Shared_SharedException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_Exception);

	return class_entry;
}

static zend_class_entry *register_class_OxPHP_Shared_TypeException(zend_class_entry *class_entry_OxPHP_Shared_SharedException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "TypeException", class_OxPHP_Shared_TypeException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_OxPHP_Shared_SharedException);

	return class_entry;
}

static zend_class_entry *register_class_OxPHP_Shared_StaleHandleException(zend_class_entry *class_entry_OxPHP_Shared_SharedException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "StaleHandleException", class_OxPHP_Shared_StaleHandleException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_OxPHP_Shared_SharedException);

	return class_entry;
}

static zend_class_entry *register_class_OxPHP_Shared_UninitializedException(zend_class_entry *class_entry_OxPHP_Shared_SharedException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "UninitializedException", class_OxPHP_Shared_UninitializedException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_OxPHP_Shared_SharedException);

	return class_entry;
}

static zend_class_entry *register_class_OxPHP_Shared_ClosedException(zend_class_entry *class_entry_OxPHP_Shared_SharedException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "ClosedException", class_OxPHP_Shared_ClosedException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_OxPHP_Shared_SharedException);

	return class_entry;
}

static zend_class_entry *register_class_OxPHP_Shared_CapacityException(zend_class_entry *class_entry_OxPHP_Shared_SharedException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "CapacityException", class_OxPHP_Shared_CapacityException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_OxPHP_Shared_SharedException);

	return class_entry;
}
