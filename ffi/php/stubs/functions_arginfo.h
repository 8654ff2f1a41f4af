/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 906ca17a0e16fa9141ad3c18d69510d8bb53345f */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_maintain, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

#define arginfo_Lanepool_closeAll arginfo_Lanepool_maintain

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_setScheduler, 0, 1, IS_VOID, 0)
	ZEND_ARG_OBJ_INFO(0, scheduler, Lanepool\\Scheduler, 1)
ZEND_END_ARG_INFO()


ZEND_FUNCTION(Lanepool_maintain);
ZEND_FUNCTION(Lanepool_closeAll);
ZEND_FUNCTION(Lanepool_setScheduler);


static const zend_function_entry ext_functions[] = {
	ZEND_NS_FALIAS("Lanepool", maintain, Lanepool_maintain, arginfo_Lanepool_maintain)
	ZEND_NS_FALIAS("Lanepool", closeAll, Lanepool_closeAll, arginfo_Lanepool_closeAll)
	ZEND_NS_FALIAS("Lanepool", setScheduler, Lanepool_setScheduler, arginfo_Lanepool_setScheduler)
	ZEND_FE_END
};
