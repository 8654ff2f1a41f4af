/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 30798ffdc2ef69a6d4f712ff5b0b6250c10d3469 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_maintain, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()


ZEND_FUNCTION(Lanepool_maintain);


static const zend_function_entry ext_functions[] = {
	ZEND_NS_FALIAS("Lanepool", maintain, Lanepool_maintain, arginfo_Lanepool_maintain)
	ZEND_FE_END
};
