#include "loop/revolt.h"

#include "loop/loop.h"
#include "loop/waiting.h"
#include "support/callback.h"

/*
 * A Suspension costs more than the rest of a hand-over. All that it adds for a fiber is that others
 * may hold it, to cancel the wait. So a fiber for which nobody holds one is suspended and resumed
 * directly, from a microtask as a Suspension would.
 */

#include <Zend/zend_exceptions.h>
#include <Zend/zend_fibers.h>

#define CLASS_NAME "revolt\\eventloop"

typedef struct lanepool_revolt {
    zend_function *get_driver;
    zend_function *fiber_suspend;
    zend_function *fiber_resume;
    /* The ids of the driver's callbacks. */
    zval watcher;
    zval timer;
    bool resume_is_queued;
    bool is_resuming; /* the driver is running a fiber for us, and so cannot be replaced */
} lanepool_revolt;

bool lanepool_is_revolt(const zend_class_entry *ce)
{
    return zend_string_equals_literal_ci(ce->name, CLASS_NAME);
}

static zend_class_entry *find_class(void)
{
    return zend_hash_str_find_ptr(EG(class_table), ZEND_STRL(CLASS_NAME));
}

bool lanepool_revolt_is_declared(void)
{
    return find_class() != NULL;
}

static zend_function *method_of(const zend_class_entry *ce, const char *lowercase_name)
{
    return zend_hash_str_find_ptr(&ce->function_table, lowercase_name, strlen(lowercase_name));
}

static zend_object *object_in(zval *result)
{
    if (Z_TYPE_P(result) != IS_OBJECT) {
        zval_ptr_dtor(result);
        return NULL;
    }
    return Z_OBJ_P(result);
}

zend_object *lanepool_revolt_driver(void)
{
    lanepool_revolt *revolt = LANEPOOL_G(loop).revolt;
    zval driver;

    if (!revolt) {
        const zend_class_entry *ce = find_class();
        zend_function *get_driver = ce ? method_of(ce, "getdriver") : NULL;

        if (!get_driver || !(get_driver->common.fn_flags & ZEND_ACC_STATIC)) {
            return NULL;
        }
        revolt = LANEPOOL_G(loop).revolt = ecalloc(1, sizeof *revolt);
        revolt->get_driver = get_driver;
        revolt->fiber_suspend = method_of(zend_ce_fiber, "suspend");
        revolt->fiber_resume = method_of(zend_ce_fiber, "resume");
    }
    zend_call_known_function(revolt->get_driver, NULL, revolt->get_driver->common.scope, &driver, 0,
                             NULL, NULL);
    return object_in(&driver);
}

static bool is_a(const zval *value, const char *class_name)
{
    return value && Z_TYPE_P(value) == IS_OBJECT && Z_OBJCE_P(value)->type == ZEND_INTERNAL_CLASS &&
           strcmp(ZSTR_VAL(Z_OBJCE_P(value)->name), class_name) == 0;
}

/* Asking would make one. So this reads the driver's private map from fibers to weak references, and
 * says yes whenever that is not as expected. */
static bool may_have_suspension(zend_object *driver, zend_object *fiber)
{
    const zend_property_info *property =
        zend_hash_str_find_ptr(&driver->ce->properties_info, ZEND_STRL("suspensions"));
    bool is_field = property && !(property->flags & ZEND_ACC_STATIC) && (int)property->offset > 0;
    zval *map = is_field ? OBJ_PROP(driver, property->offset) : NULL;
    zval key;
    zval suspension;

    if (!is_a(map, "WeakMap")) {
        return true;
    }
    ZVAL_OBJ(&key, fiber);
    if (!Z_OBJ_HT_P(map)->has_dimension(Z_OBJ_P(map), &key, false)) {
        return false;
    }
    const zval *weak = Z_OBJ_HT_P(map)->read_dimension(Z_OBJ_P(map), &key, BP_VAR_R, &suspension);
    if (!is_a(weak, "WeakReference")) {
        return true;
    }
    lanepool_call_method(Z_OBJ_P(weak), "get", &suspension, 0, NULL);
    bool exists = Z_TYPE(suspension) != IS_NULL;
    zval_ptr_dtor(&suspension);
    return exists;
}

bool lanepool_revolt_is_running(void)
{
    return LANEPOOL_G(loop).scheduler == &lanepool_revolt_scheduler &&
           LANEPOOL_G(loop).revolt->is_resuming && !CG(unclean_shutdown);
}

bool lanepool_revolt_was_replaced(void)
{
    /* A microtask that is queued means that this turn of the loop has asked already. */
    bool is_known = LANEPOOL_G(loop).revolt->resume_is_queued || lanepool_revolt_is_running();
    zend_object *driver = is_known ? NULL : lanepool_revolt_driver();
    bool replaced = driver && driver != LANEPOOL_G(loop).object;

    if (driver) {
        OBJ_RELEASE(driver);
    }
    return replaced;
}

static zend_object *current_task(zend_object *self)
{
    zend_object *fiber = EG(active_fiber) ? &EG(active_fiber)->std : NULL;
    zend_object *suspension = NULL;
    zval result;

    /* Revolt refers weakly to each fiber that has had a Suspension. */
    if (!fiber ||
        ((GC_FLAGS(fiber) & IS_OBJ_WEAKLY_REFERENCED) && may_have_suspension(self, fiber))) {
        lanepool_call_method(self, "getsuspension", &result, 0, NULL);
        suspension = object_in(&result);
        if (!fiber || !suspension || GC_REFCOUNT(suspension) > 1) {
            return suspension;
        }
        OBJ_RELEASE(suspension);
    }
    GC_ADDREF(fiber);
    return fiber;
}

/* Revolt says so with a plain Error. */
static bool has_run_dry(zend_object *error)
{
    zval computed;
    const zval *message =
        zend_read_property_ex(error->ce, error, ZSTR_KNOWN(ZEND_STR_MESSAGE), true, &computed);

    return Z_TYPE_P(message) == IS_STRING &&
           zend_string_starts_with_literal(Z_STR_P(message), "Event loop terminated without");
}

static bool suspend(zend_object *self, zend_object *task)
{
    if (task->ce == zend_ce_fiber) {
        zend_call_known_function(LANEPOOL_G(loop).revolt->fiber_suspend, NULL, zend_ce_fiber, NULL,
                                 0, NULL, NULL);
        return true;
    }
    lanepool_call_method(task, "suspend", NULL, 0, NULL);
    if (EG(exception) && !EG(active_fiber) && EG(exception)->ce == zend_ce_error &&
        has_run_dry(EG(exception))) {
        zend_clear_exception();
        return false;
    }
    return true;
}

static void resume_ready(zend_object *self)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    if (!loop->revolt->resume_is_queued && !lanepool_list_is_empty(&loop->ready)) {
        loop->revolt->resume_is_queued = true;
        lanepool_call_method(self, "queue", NULL, 1, lanepool_loop_callback(LANEPOOL_RESUME_NEXT));
    }
}

/* One waiter a microtask, since the loop must see what each did before the next runs. */
void lanepool_revolt_resume_next(void)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    if (loop->scheduler != &lanepool_revolt_scheduler) {
        return;
    }
    loop->revolt->resume_is_queued = false;
    zend_object *task = lanepool_next_ready_task();
    if (!task) {
        return;
    }
    if (task->ce == zend_ce_fiber) {
        resume_ready(loop->object);
        loop->revolt->is_resuming = true;
        zend_call_known_instance_method(loop->revolt->fiber_resume, task, NULL, 0, NULL);
        loop->revolt->is_resuming = false;
    } else {
        lanepool_call_method(task, "resume", NULL, 0, NULL);
        /* Its holder was first to resume it, or to throw into it. */
        if (EG(exception) && instanceof_function(EG(exception)->ce, zend_ce_error)) {
            zend_clear_exception();
        }
        /* Behind the Suspension's own microtask, so that the order holds. */
        resume_ready(loop->object);
    }
    OBJ_RELEASE(task);
}

static void cancel(zend_object *self, zval *id)
{
    zval old;

    ZVAL_COPY_VALUE(&old, id);
    ZVAL_UNDEF(id);
    if (!Z_ISUNDEF(old)) {
        lanepool_call_method(self, "cancel", NULL, 1, &old);
        zval_ptr_dtor(&old);
    }
}

/* Registers a callback that does not keep the loop alive. */
static void add(zend_object *self, const char *method, zval *first, lanepool_callback_kind kind,
                zval *id)
{
    zval arguments[2];

    ZVAL_COPY_VALUE(&arguments[0], first);
    ZVAL_COPY_VALUE(&arguments[1], lanepool_loop_callback(kind));
    lanepool_call_method(self, method, id, 2, arguments);
    if (!Z_ISUNDEF_P(id)) {
        lanepool_call_method(self, "unreference", NULL, 1, id);
    }
}

static void set_timer(zend_object *self, zend_long ms)
{
    zval *timer = &LANEPOOL_G(loop).revolt->timer;
    zval seconds;

    cancel(self, timer);
    if (ms >= 0) {
        ZVAL_DOUBLE(&seconds, (double)ms / 1000);
        add(self, "delay", &seconds, LANEPOOL_ON_TIMER, timer);
    }
}

static void watch(zend_object *self, zval *stream)
{
    lanepool_revolt *revolt = LANEPOOL_G(loop).revolt;

    cancel(self, &revolt->watcher);
    /* A microtask that was queued may have gone with its driver. */
    revolt->resume_is_queued = false;
    if (stream) {
        add(self, "onreadable", stream, LANEPOOL_ON_READABLE, &revolt->watcher);
    }
}

/* The watcher stands for the timer too. */
static void keep_alive(zend_object *self, bool keep)
{
    zval *watcher = &LANEPOOL_G(loop).revolt->watcher;

    if (!Z_ISUNDEF_P(watcher)) {
        lanepool_call_method(self, keep ? "reference" : "unreference", NULL, 1, watcher);
    }
}

const lanepool_scheduler lanepool_revolt_scheduler = {
    current_task, suspend, resume_ready, set_timer, watch, keep_alive,
};

void lanepool_revolt_end_request(void)
{
    lanepool_revolt *revolt = LANEPOOL_G(loop).revolt;

    LANEPOOL_G(loop).revolt = NULL;
    if (revolt) {
        zval_ptr_dtor(&revolt->watcher);
        zval_ptr_dtor(&revolt->timer);
        efree(revolt);
    }
}
