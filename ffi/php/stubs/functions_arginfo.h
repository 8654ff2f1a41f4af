/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: a6efcafb9803a3d6e61cb4c9172660979479f490 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_maintain, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

#define arginfo_Lanepool_closeAll arginfo_Lanepool_maintain

#define arginfo_Lanepool_releaseAll arginfo_Lanepool_maintain

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_setScheduler, 0, 1, IS_VOID, 0)
	ZEND_ARG_OBJ_INFO(0, scheduler, Lanepool\\Scheduler, 1)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_metrics, 0, 0, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_inspect, 0, 0, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, id, IS_LONG, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_serve, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()


ZEND_FUNCTION(Lanepool_maintain);
ZEND_FUNCTION(Lanepool_closeAll);
ZEND_FUNCTION(Lanepool_releaseAll);
ZEND_FUNCTION(Lanepool_setScheduler);
ZEND_FUNCTION(Lanepool_metrics);
ZEND_FUNCTION(Lanepool_inspect);
ZEND_FUNCTION(Lanepool_serve);


static const zend_function_entry ext_functions[] = {
	ZEND_NS_FALIAS("Lanepool", maintain, Lanepool_maintain, arginfo_Lanepool_maintain)
	ZEND_NS_FALIAS("Lanepool", closeAll, Lanepool_closeAll, arginfo_Lanepool_closeAll)
	ZEND_NS_FALIAS("Lanepool", releaseAll, Lanepool_releaseAll, arginfo_Lanepool_releaseAll)
	ZEND_NS_FALIAS("Lanepool", setScheduler, Lanepool_setScheduler, arginfo_Lanepool_setScheduler)
	ZEND_NS_FALIAS("Lanepool", metrics, Lanepool_metrics, arginfo_Lanepool_metrics)
	ZEND_NS_FALIAS("Lanepool", inspect, Lanepool_inspect, arginfo_Lanepool_inspect)
	ZEND_NS_FALIAS("Lanepool", serve, Lanepool_serve, arginfo_Lanepool_serve)
	ZEND_FE_END
};
