/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 0f7dc7c50a99f0447bed065400e924705f0970d4 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_maintain, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

#define arginfo_Lanepool_closeAll arginfo_Lanepool_maintain


ZEND_FUNCTION(Lanepool_maintain);
ZEND_FUNCTION(Lanepool_closeAll);


static const zend_function_entry ext_functions[] = {
	ZEND_NS_FALIAS("Lanepool", maintain, Lanepool_maintain, arginfo_Lanepool_maintain)
	ZEND_NS_FALIAS("Lanepool", closeAll, Lanepool_closeAll, arginfo_Lanepool_closeAll)
	ZEND_FE_END
};
