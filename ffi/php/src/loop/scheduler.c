#include "loop/scheduler.h"

#include "loop/loop.h"
#include "loop/waiting.h"
#include "support/callback.h"

/* Lanepool\Scheduler, and Lanepool\setScheduler(). */

#include "../../stubs/scheduler_arginfo.h"

static zend_class_entry *scheduler_ce;

static zend_object *current_task(zend_object *self)
{
    zval task;

    lanepool_call_method(self, "currenttask", &task, 0, NULL);
    if (Z_ISREF(task)) {
        zend_unwrap_reference(&task);
    }
    return Z_TYPE(task) == IS_OBJECT ? Z_OBJ(task) : NULL;
}

static void call_with_task(zend_object *self, const char *method, zend_object *task)
{
    zval argument;

    ZVAL_OBJ(&argument, task);
    lanepool_call_method(self, method, NULL, 1, &argument);
}

static bool suspend(zend_object *self, zend_object *task)
{
    call_with_task(self, "suspend", task);
    return true;
}

static void resume_ready(zend_object *self)
{
    zend_object *task;

    while (!EG(exception) && (task = lanepool_next_ready_task())) {
        call_with_task(self, "resume", task);
        OBJ_RELEASE(task);
    }
}

static void set_timer(zend_object *self, zend_long ms)
{
    zval arguments[2];

    ZVAL_LONG(&arguments[0], ms);
    if (ms < 0) {
        ZVAL_NULL(&arguments[0]);
    }
    ZVAL_COPY_VALUE(&arguments[1], lanepool_loop_callback(LANEPOOL_ON_TIMER));
    lanepool_call_method(self, "settimer", NULL, 2, arguments);
}

static void watch(zend_object *self, zval *stream)
{
    zval arguments[2];

    ZVAL_COPY_VALUE(&arguments[0], stream ? stream : &EG(uninitialized_zval));
    ZVAL_COPY_VALUE(&arguments[1], lanepool_loop_callback(LANEPOOL_ON_READABLE));
    lanepool_call_method(self, "watch", NULL, 2, arguments);
}

static void keep_alive(zend_object *self, bool keep)
{
    zval argument;

    ZVAL_BOOL(&argument, keep);
    lanepool_call_method(self, "keepalive", NULL, 1, &argument);
}

const lanepool_scheduler lanepool_user_scheduler = {
    current_task, suspend, resume_ready, set_timer, watch, keep_alive,
};

ZEND_FUNCTION(Lanepool_setScheduler)
{
    zend_object *scheduler;

    ZEND_PARSE_PARAMETERS_START(1, 1)
        Z_PARAM_OBJ_OF_CLASS_OR_NULL(scheduler, scheduler_ce)
    ZEND_PARSE_PARAMETERS_END();

    const lanepool_loop *loop = &LANEPOOL_G(loop);
    if (scheduler == (loop->scheduler == &lanepool_user_scheduler ? loop->object : NULL)) {
        return;
    }
    if (lanepool_anybody_waits()) {
        zend_throw_error(NULL, "The scheduler cannot be changed while tasks wait for a pool");
        RETURN_THROWS();
    }
    lanepool_loop_use(scheduler ? &lanepool_user_scheduler : NULL, scheduler);
    lanepool_loop_attach_for_pools();
}

void lanepool_scheduler_register(void)
{
    scheduler_ce = register_class_Lanepool_Scheduler();
}
