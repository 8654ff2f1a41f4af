/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 7024550973849fd33e0de1378f79e3ae34514d2e */




static const zend_function_entry class_OxPHP_Shared_Shareable_methods[] = {
	ZEND_FE_END
};

static zend_class_entry *register_class_OxPHP_Shared_Shareable(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "OxPHP\\Shared", "Shareable", class_OxPHP_Shared_Shareable_methods);
	class_entry = zend_register_internal_interface(&ce);

	return class_entry;
}
