/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 75650048373abda88cb566e07f9e03a3e1116dbf */

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Lanepool_ThresholdStrategy___construct, 0, 0, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, failures, IS_LONG, 0, "5")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cooldownMs, IS_LONG, 0, "1000")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, probes, IS_LONG, 0, "1")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_ThresholdStrategy_reportSuccess, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, source, IS_MIXED, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_ThresholdStrategy_reportFailure, 0, 2, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, source, IS_MIXED, 0)
	ZEND_ARG_OBJ_INFO(0, error, Throwable, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_ThresholdStrategy_shouldRecover, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()


ZEND_METHOD(Lanepool_ThresholdStrategy, __construct);
ZEND_METHOD(Lanepool_ThresholdStrategy, reportSuccess);
ZEND_METHOD(Lanepool_ThresholdStrategy, reportFailure);
ZEND_METHOD(Lanepool_ThresholdStrategy, shouldRecover);


static const zend_function_entry class_Lanepool_ThresholdStrategy_methods[] = {
	ZEND_ME(Lanepool_ThresholdStrategy, __construct, arginfo_class_Lanepool_ThresholdStrategy___construct, ZEND_ACC_PUBLIC)
	ZEND_ME(Lanepool_ThresholdStrategy, reportSuccess, arginfo_class_Lanepool_ThresholdStrategy_reportSuccess, ZEND_ACC_PUBLIC)
	ZEND_ME(Lanepool_ThresholdStrategy, reportFailure, arginfo_class_Lanepool_ThresholdStrategy_reportFailure, ZEND_ACC_PUBLIC)
	ZEND_ME(Lanepool_ThresholdStrategy, shouldRecover, arginfo_class_Lanepool_ThresholdStrategy_shouldRecover, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};

static zend_class_entry *register_class_Lanepool_ThresholdStrategy(zend_class_entry *class_entry_Async_CircuitBreakerStrategy)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Lanepool", "ThresholdStrategy", class_Lanepool_ThresholdStrategy_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES;
	zend_class_implements(class_entry, 1, class_entry_Async_CircuitBreakerStrategy);

	zval property_failures_default_value;
	ZVAL_UNDEF(&property_failures_default_value);
	zend_string *property_failures_name = zend_string_init("failures", sizeof("failures") - 1, 1);
	zend_declare_typed_property(class_entry, property_failures_name, &property_failures_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_failures_name);

	zval property_cooldownMs_default_value;
	ZVAL_UNDEF(&property_cooldownMs_default_value);
	zend_string *property_cooldownMs_name = zend_string_init("cooldownMs", sizeof("cooldownMs") - 1, 1);
	zend_declare_typed_property(class_entry, property_cooldownMs_name, &property_cooldownMs_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_cooldownMs_name);

	zval property_probes_default_value;
	ZVAL_UNDEF(&property_probes_default_value);
	zend_string *property_probes_name = zend_string_init("probes", sizeof("probes") - 1, 1);
	zend_declare_typed_property(class_entry, property_probes_name, &property_probes_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_probes_name);

	return class_entry;
}
