/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 527326169244070fc2c6d0f52d81c7b97f1cd710 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_Scheduler_currentTask, 0, 0, IS_OBJECT, 1)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_Scheduler_suspend, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, task, IS_OBJECT, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Lanepool_Scheduler_resume arginfo_class_Lanepool_Scheduler_suspend

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_Scheduler_setTimer, 0, 2, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, ms, IS_LONG, 1)
	ZEND_ARG_OBJ_INFO(0, callback, Closure, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_Scheduler_watch, 0, 2, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, stream, IS_MIXED, 0)
	ZEND_ARG_OBJ_INFO(0, callback, Closure, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_Scheduler_keepAlive, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, keep, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Lanepool_Scheduler_onTaskEnd, 0, 1, IS_VOID, 0)
	ZEND_ARG_OBJ_INFO(0, callback, Closure, 0)
ZEND_END_ARG_INFO()




static const zend_function_entry class_Lanepool_Scheduler_methods[] = {
	ZEND_ABSTRACT_ME_WITH_FLAGS(Lanepool_Scheduler, currentTask, arginfo_class_Lanepool_Scheduler_currentTask, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_ABSTRACT_ME_WITH_FLAGS(Lanepool_Scheduler, suspend, arginfo_class_Lanepool_Scheduler_suspend, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_ABSTRACT_ME_WITH_FLAGS(Lanepool_Scheduler, resume, arginfo_class_Lanepool_Scheduler_resume, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_ABSTRACT_ME_WITH_FLAGS(Lanepool_Scheduler, setTimer, arginfo_class_Lanepool_Scheduler_setTimer, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_ABSTRACT_ME_WITH_FLAGS(Lanepool_Scheduler, watch, arginfo_class_Lanepool_Scheduler_watch, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_ABSTRACT_ME_WITH_FLAGS(Lanepool_Scheduler, keepAlive, arginfo_class_Lanepool_Scheduler_keepAlive, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_ABSTRACT_ME_WITH_FLAGS(Lanepool_Scheduler, onTaskEnd, arginfo_class_Lanepool_Scheduler_onTaskEnd, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_FE_END
};

static zend_class_entry *register_class_Lanepool_Scheduler(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Lanepool", "Scheduler", class_Lanepool_Scheduler_methods);
	class_entry = zend_register_internal_interface(&ce);

	return class_entry;
}
