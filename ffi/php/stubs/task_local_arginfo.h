/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: a15d49f308bfd5439c3384fc0f55efc0ade03b6c */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Lanepool_makeTaskLocal, 0, 2, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, object, IS_OBJECT, 0)
	ZEND_ARG_TYPE_INFO(0, initial, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, inherited, IS_ARRAY, 0, "[]")
	ZEND_ARG_OBJ_INFO_WITH_DEFAULT_VALUE(0, onRelease, Closure, 1, "null")
ZEND_END_ARG_INFO()


ZEND_FUNCTION(Lanepool_makeTaskLocal);


static const zend_function_entry ext_functions[] = {
	ZEND_NS_FALIAS("Lanepool", makeTaskLocal, Lanepool_makeTaskLocal, arginfo_Lanepool_makeTaskLocal)
	ZEND_FE_END
};
