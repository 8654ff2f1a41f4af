#include "loop/tasks.h"

#include "driver/exception_guard.h"
#include "loop/loop.h"
#include "loop/scheduler.h"
#include "loop/task_local.h"
#include "support/callback.h"

#include "../../stubs/task_arginfo.h"

#include <Zend/zend_closures.h>
#include <Zend/zend_fibers.h>
#include <Zend/zend_weakrefs.h>

/* Revolt keeps one in a FiberLocal, and drops it; a scheduler calls a closure of it. */
typedef struct task_end {
    const zend_fiber_context *flow;
    uint64_t serial;
    bool tells_when_freed;
    zend_object std;
} task_end;

static zend_class_entry *task_end_ce;
static zend_object_handlers task_end_handlers;

static task_end *task_end_from(zend_object *object)
{
    return (task_end *)((char *)object - offsetof(task_end, std));
}

lanepool_task *lanepool_task_of(const zend_fiber_context *flow)
{
    const HashTable *running = LANEPOOL_G(tasks).running;

    return running ? zend_hash_index_find_ptr(running, lanepool_flow_key(flow)) : NULL;
}

/* This may be in the middle of a fiber switch, where no PHP code can run. */
static void mark_ended(const zend_fiber_context *flow, lanepool_task *task)
{
    zend_hash_index_del(LANEPOOL_G(tasks).running, lanepool_flow_key(flow));
    /* The fiber's next task must not see these values, even before the interrupt. */
    lanepool_unlink(&task->locals.link);
    lanepool_task_locals_drop(flow);
    lanepool_link_before(&LANEPOOL_G(tasks).ended, &task->link);
    lanepool_loop_interrupt();
}

void lanepool_task_end_of(const zend_fiber_context *flow)
{
    lanepool_task *task = lanepool_task_of(flow);

    if (task) {
        mark_ended(flow, task);
    } else {
        lanepool_task_locals_drop(flow);
    }
}

static void tell(const task_end *end)
{
    lanepool_task *task = lanepool_task_of(end->flow);

    if (task && task->serial == end->serial) {
        mark_ended(end->flow, task);
    }
}

ZEND_METHOD(Lanepool_TaskEnd, tell)
{
    tell(task_end_from(Z_OBJ_P(ZEND_THIS)));
}

static zend_object *task_end_create(zend_class_entry *ce)
{
    task_end *end = zend_object_alloc(sizeof *end, ce);

    zend_object_std_init(&end->std, ce);
    end->std.handlers = &task_end_handlers;
    return &end->std;
}

static void task_end_free(zend_object *object)
{
    if (task_end_from(object)->tells_when_freed) {
        tell(task_end_from(object));
    }
    zend_object_std_dtor(object);
}

static void make_end(const lanepool_task *task, zval *object, zval *closure)
{
    zend_function *method = zend_hash_str_find_ptr(&task_end_ce->function_table, ZEND_STRL("tell"));

    object_init_ex(object, task_end_ce);
    task_end_from(Z_OBJ_P(object))->flow = lanepool_current_flow();
    task_end_from(Z_OBJ_P(object))->serial = task ? task->serial : 0;
    if (closure) {
        zend_create_fake_closure(closure, method, task_end_ce, task_end_ce, object);
    }
}

static void call_with_closure(zend_object *object, const char *method, const lanepool_task *task)
{
    zval end;
    zval closure;

    make_end(task, &end, &closure);
    lanepool_call_method(object, method, NULL, 1, &closure);
    zval_ptr_dtor(&closure);
    zval_ptr_dtor(&end);
}

/* Revolt clears a fiber's locals between its tasks. */
static void watch_in_revolt(const lanepool_task *task)
{
    zval *local = &LANEPOOL_G(tasks).fiber_local;
    zval end;

    if (Z_ISUNDEF_P(local)) {
        zend_string *name = zend_string_init(ZEND_STRL("Revolt\\EventLoop\\FiberLocal"), false);
        zend_class_entry *ce = zend_lookup_class(name);

        zend_string_release(name);
        if (!ce || object_init_ex(local, ce) == FAILURE) {
            ZVAL_UNDEF(local);
            return;
        }
        /* It needs an initializer, which is never called. */
        call_with_closure(Z_OBJ_P(local), "__construct", NULL);
    }
    make_end(task, &end, NULL);
    task_end_from(Z_OBJ(end))->tells_when_freed = true;
    lanepool_call_method(Z_OBJ_P(local), "set", NULL, 1, &end);
    zval_ptr_dtor(&end);
}

/* No interrupt is served between dropping a suspended fiber and the next call, which may need a
 * lock that the fiber's transaction holds. */
static void on_fiber_freed(zval *unused)
{
    if (EG(active)) {
        lanepool_tasks_finish();
    }
}

static void watch_fiber_object(void)
{
    HashTable **fibers = &LANEPOOL_G(tasks).fibers;
    zval nothing;

    if (!*fibers) {
        *fibers = emalloc(sizeof **fibers);
        zend_hash_init(*fibers, 8, NULL, on_fiber_freed, false);
    }
    ZVAL_NULL(&nothing);
    zend_weakrefs_hash_add(*fibers, &EG(active_fiber)->std, &nothing);
}

/* Only releaseAll() gets here, since a task that ends has unlinked this member. */
static void end_locals(lanepool_task_member *member)
{
    lanepool_unlink(&member->link);
    lanepool_task_locals_drop(lanepool_current_flow());
}

static lanepool_task *begin(void)
{
    lanepool_tasks *tasks = &LANEPOOL_G(tasks);
    const lanepool_loop *loop = &LANEPOOL_G(loop);
    lanepool_task *task = emalloc(sizeof *task);

    task->serial = ++LANEPOOL_G(last_serial);
    lanepool_list_init(&task->members);
    lanepool_list_init(&task->locals.link);
    task->locals.end = end_locals;
    if (!tasks->running) {
        tasks->running = emalloc(sizeof *tasks->running);
        zend_hash_init(tasks->running, 8, NULL, NULL, false);
    }
    zend_hash_index_add_new_ptr(tasks->running, lanepool_flow_key(lanepool_current_flow()), task);

    /* A fiber that is being unwound is about to end anyway. */
    if (lanepool_is_fiber() && EG(active_fiber) && !EG(exception)) {
        watch_fiber_object();
        zend_fiber_switch_block();
        if (loop->scheduler == &lanepool_user_scheduler) {
            call_with_closure(loop->object, "ontaskend", task);
        } else if (loop->revolt_declared && !loop->ended) {
            watch_in_revolt(task);
        }
        zend_fiber_switch_unblock();
        /* Without word of its end, it must not begin. */
        if (EG(exception)) {
            lanepool_task_end_of(lanepool_current_flow());
            return NULL;
        }
    }
    return task;
}

lanepool_task *lanepool_task_current(void)
{
    lanepool_task *task = lanepool_task_of(lanepool_current_flow());

    task = task ? task : begin();
    if (task && lanepool_list_is_empty(&task->locals.link)) {
        lanepool_link_before(&task->members, &task->locals.link);
    }
    return task;
}

void lanepool_tasks_finish_slow(void)
{
    lanepool_link *ended = &LANEPOOL_G(tasks).ended;
    lanepool_exception_guard guard;

    lanepool_guard_enter(&guard);
    zend_fiber_switch_block();
    /* An end may reach this function again, so each round starts from the list. */
    while (!lanepool_list_is_empty(ended)) {
        lanepool_task *task = (lanepool_task *)ended->next;

        if (lanepool_list_is_empty(&task->members)) {
            lanepool_unlink(&task->link);
            efree(task);
        } else {
            lanepool_task_member *member = (lanepool_task_member *)task->members.next;

            lanepool_unlink(&member->link);
            member->end(member);
            lanepool_guard_catch(&guard, NULL, "the end of a task");
        }
    }
    while (LANEPOOL_G(locals).has_dropped) {
        lanepool_task_locals_free_next();
        lanepool_guard_catch(&guard, NULL, "the end of a task");
    }
    zend_fiber_switch_unblock();
    lanepool_guard_leave(&guard);
}

void lanepool_tasks_register(void)
{
    task_end_ce = register_class_Lanepool_TaskEnd();
    task_end_ce->create_object = task_end_create;
    task_end_handlers = std_object_handlers;
    task_end_handlers.offset = offsetof(task_end, std);
    task_end_handlers.free_obj = task_end_free;
    task_end_handlers.clone_obj = NULL;
}

void lanepool_tasks_begin_request(void)
{
    LANEPOOL_G(tasks) = (lanepool_tasks){0};
    lanepool_list_init(&LANEPOOL_G(tasks).ended);
}

void lanepool_tasks_end_request(void)
{
    lanepool_tasks *tasks = &LANEPOOL_G(tasks);
    lanepool_task *task;

    if (!tasks->running) {
        return;
    }
    ZEND_HASH_FOREACH_PTR(tasks->running, task)
    {
        efree(task);
    }
    ZEND_HASH_FOREACH_END();
    for (lanepool_link *link = tasks->ended.next, *next; link != &tasks->ended; link = next) {
        next = link->next;
        efree(link);
    }
    if (tasks->fibers) {
        zend_hash_destroy(tasks->fibers);
        efree(tasks->fibers);
    }
    zend_hash_destroy(tasks->running);
    efree(tasks->running);
    lanepool_tasks_begin_request();
}
