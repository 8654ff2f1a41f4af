#include "loop/loop.h"

#include "driver/driver.h"
#include "driver/exception_guard.h"
#include "loop/deadlines.h"
#include "loop/deferred.h"
#include "loop/revolt.h"
#include "loop/sockets.h"
#include "loop/swoole.h"
#include "loop/tasks.h"
#include "loop/waiting.h"
#include "support/clock.h"

#include "../../stubs/loop_arginfo.h"

#include <Zend/zend_exceptions.h>
#include <Zend/zend_observer.h>

static zend_class_entry *callbacks_ce;
static void (*next_interrupt_function)(zend_execute_data *);

zval *lanepool_loop_callback(lanepool_callback_kind kind)
{
    static const char *const names[] = {"ontimer", "onreadable", "resumenext"};
    zval *closure = &LANEPOOL_G(loop).callbacks[kind];

    if (Z_ISUNDEF_P(closure)) {
        zend_function *method =
            zend_hash_str_find_ptr(&callbacks_ce->function_table, names[kind], strlen(names[kind]));
        zend_create_fake_closure(closure, method, callbacks_ce, callbacks_ce, NULL);
    }
    return closure;
}

static void drop(zval *value)
{
    zval old;

    ZVAL_COPY_VALUE(&old, value);
    ZVAL_UNDEF(value);
    zval_ptr_dtor(&old);
}

/* Runs calls to the scheduler that nobody asked for: they may neither throw nor switch fibers. */
static void quietly(void (*calls)(lanepool_loop *))
{
    lanepool_exception_guard guard;

    lanepool_guard_enter(&guard);
    zend_fiber_switch_block();
    calls(&LANEPOOL_G(loop));
    zend_fiber_switch_unblock();
    lanepool_guard_catch(&guard, NULL, "the scheduler");
    lanepool_guard_leave(&guard);
}

static uint64_t next_alarm(const lanepool_loop *loop)
{
    bool is_due = !lanepool_list_is_empty(&loop->deferred) || loop->at_next_turn;

    return is_due ? 1 : lanepool_first_deadline();
}

static bool timer_is_late(const lanepool_loop *loop)
{
    uint64_t alarm = next_alarm(loop);

    return alarm && (!loop->timer_at || alarm < loop->timer_at);
}

static void set_timer(lanepool_loop *loop)
{
    uint64_t now = lanepool_now();

    loop->timer_at = next_alarm(loop);
    uint64_t left = loop->timer_at > now ? loop->timer_at - now : 0;
    loop->scheduler->set_timer(loop->object, (zend_long)((left + 999999) / 1000000));
}

static bool life_has_changed(const lanepool_loop *loop)
{
    return loop->kept_alive != (loop->reasons_to_live > 0);
}

static void keep_alive(lanepool_loop *loop)
{
    loop->kept_alive = !loop->kept_alive;
    loop->scheduler->keep_alive(loop->object, loop->kept_alive);
}

static void resume_ready(lanepool_loop *loop)
{
    if (loop->scheduler == &lanepool_revolt_scheduler && lanepool_revolt_was_replaced()) {
        lanepool_loop_attach();
    }
    if (loop->scheduler && !EG(exception)) {
        loop->scheduler->resume_ready(loop->object);
    }
}

/* Any call here may reach a pool, and so this function again. One that throws stops no other. */
void lanepool_loop_update(void)
{
    const lanepool_loop *loop = &LANEPOOL_G(loop);

    if (loop->scheduler && timer_is_late(loop)) {
        quietly(set_timer);
    }
    if (loop->scheduler && life_has_changed(loop)) {
        quietly(keep_alive);
    }
    while (loop->scheduler && !lanepool_list_is_empty(&loop->ready)) {
        quietly(resume_ready);
        /* The others empty the list later. */
        if (loop->scheduler != &lanepool_user_scheduler) {
            break;
        }
    }
}

void lanepool_loop_call_at_next_turn(void (*function)(void))
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    if (loop->scheduler && loop->may_exist && !loop->at_next_turn) {
        loop->at_next_turn = function;
        loop->reasons_to_live++;
        lanepool_loop_update();
    }
}

static void detach(lanepool_loop *loop)
{
    const lanepool_scheduler *scheduler = loop->scheduler;
    zend_object *object = loop->object;

    loop->scheduler = NULL;
    loop->does_chores = false;
    loop->object = NULL;
    if (loop->kept_alive) {
        scheduler->keep_alive(object, false);
    }
    if (loop->timer_at) {
        scheduler->set_timer(object, -1);
    }
    if (!Z_ISUNDEF(loop->stream)) {
        scheduler->watch(object, NULL);
    }
    loop->kept_alive = false;
    loop->timer_at = 0;
    drop(&loop->stream);
    OBJ_RELEASE(object);
}

static void drop_callbacks(lanepool_loop *loop)
{
    for (size_t kind = 0; kind < sizeof loop->callbacks / sizeof *loop->callbacks; kind++) {
        drop(&loop->callbacks[kind]);
    }
}

void lanepool_loop_reconsider(void)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    loop->may_exist = !loop->ended && (loop->scheduler == &lanepool_user_scheduler ||
                                       loop->revolt_declared || lanepool_coroutines_exist());
}

void lanepool_loop_use(const lanepool_scheduler *scheduler, zend_object *object)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    if (loop->ended) {
        return;
    }
    if (object) {
        GC_ADDREF(object);
    }
    while (loop->scheduler) {
        quietly(detach);
    }
    loop->scheduler = scheduler;
    loop->does_chores = scheduler && scheduler != &lanepool_swoole_scheduler;
    loop->object = object;
    lanepool_loop_reconsider();
    /* The request may now end without a look at the loop. */
    if (!loop->may_exist && !scheduler) {
        drop_callbacks(loop);
    }
}

/* The stream is a duplicate, since closing it is up to PHP. */
static void watch_descriptor(lanepool_loop *loop)
{
    const int descriptor = lanepool_sockets_descriptor();

    if (descriptor < 0) {
        zend_throw_error(NULL, "Lanepool has no descriptor for the event loop: %s",
                         strerror(errno));
        return;
    }
    php_stream *stream = php_stream_fopen_from_fd(descriptor, "r", NULL);
    php_stream_to_zval(stream, &loop->stream);
    loop->scheduler->watch(loop->object, &loop->stream);
    lanepool_loop_update();
}

/* Its driver may have been replaced since the last time. */
static bool use_revolt(lanepool_loop *loop)
{
    if (lanepool_revolt_is_running()) {
        return true;
    }
    zend_object *driver = lanepool_revolt_driver();
    if (!driver) {
        return false;
    }
    if (driver != loop->object) {
        lanepool_loop_use(&lanepool_revolt_scheduler, driver);
    }
    OBJ_RELEASE(driver);
    return true;
}

static void use_swoole(void)
{
    zend_object *object = zend_objects_new(zend_standard_class_def);

    lanepool_loop_use(&lanepool_swoole_scheduler, object);
    OBJ_RELEASE(object);
}

/* A program may have both Swoole and Revolt. Neither can resume the other's tasks, so the one in
 * use stays while anybody waits. */
static bool choose_scheduler(lanepool_loop *loop)
{
    const bool has_swoole = loop->scheduler == &lanepool_swoole_scheduler;

    if (loop->scheduler == &lanepool_user_scheduler) {
        return true;
    }
    if (lanepool_is_in_coroutine()) {
        if (!has_swoole && !lanepool_anybody_waits()) {
            use_swoole();
        }
        return loop->scheduler == &lanepool_swoole_scheduler;
    }
    if (has_swoole && (!loop->revolt_declared || lanepool_anybody_waits() ||
                       (lanepool_is_main_flow() && lanepool_coroutines_exist()))) {
        return true;
    }
    return use_revolt(loop);
}

bool lanepool_loop_attach(void)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    if (!loop->may_exist || !choose_scheduler(loop)) {
        return false;
    }
    if (UNEXPECTED(loop->forked)) {
        loop->forked = false;
        lanepool_loop_use(loop->scheduler, loop->object);
    }
    if (loop->scheduler && Z_ISUNDEF(loop->stream)) {
        watch_descriptor(loop);
    }
    return loop->scheduler && !EG(exception);
}

static void try_to_attach(lanepool_loop *loop)
{
    /* Revolt's other classes may not be loadable yet. The first wait tries again, and says why. */
    if (!lanepool_loop_attach() && !loop->scheduler && EG(exception) &&
        instanceof_function(EG(exception)->ce, zend_ce_error)) {
        zend_clear_exception();
    }
}

void lanepool_loop_attach_for_pools(void)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    /* A preloaded class is never declared in the request. */
    if (!loop->revolt_declared && !loop->ended && lanepool_revolt_is_declared()) {
        loop->revolt_declared = loop->may_exist = true;
    }
    if (loop->may_exist && LANEPOOL_G(drivers)) {
        quietly(try_to_attach);
    }
}

/* This may be inside the compiler, where no PHP code can run. */
static void notice_class(zend_class_entry *ce, zend_string *name)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    if (lanepool_is_revolt(ce) && !loop->ended) {
        loop->revolt_declared = loop->may_exist = true;
        if (LANEPOOL_G(drivers)) {
            loop->should_attach = true;
            lanepool_loop_interrupt();
        }
    }
}

/* The descriptor is replaced only once the child uses a pool: a loop on epoll would take the
 * parent's watcher away too. */
void lanepool_loop_enter_child(void)
{
    LANEPOOL_G(loop).forked = true;
    lanepool_sockets_enter_child();
    lanepool_swoole_enter_child();
    if (LANEPOOL_G(loop).scheduler && lanepool_anybody_waits()) {
        zend_atomic_bool_store(&EG(vm_interrupt), true);
    }
}

/* Swoole switches coroutines at any interrupt, even with its preemptive scheduler off. */
void lanepool_loop_interrupt(void)
{
    if (!lanepool_coroutines_exist() || !lanepool_swoole_queue_turn()) {
        zend_atomic_bool_store(&EG(vm_interrupt), true);
    }
}

void lanepool_loop_serve_interrupt(void)
{
    lanepool_tasks_finish();
    if (LANEPOOL_G(loop).forked) {
        lanepool_wake_all_due();
    }
    if (LANEPOOL_G(loop).should_attach) {
        LANEPOOL_G(loop).should_attach = false;
        lanepool_loop_attach_for_pools();
    }
}

static void on_interrupt(zend_execute_data *execute_data)
{
    lanepool_loop_serve_interrupt();
    if (next_interrupt_function) {
        next_interrupt_function(execute_data);
    }
}

ZEND_METHOD(Lanepool_LoopCallbacks, onTimer)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);
    void (*function)(void) = loop->at_next_turn;

    loop->timer_at = 0;
    loop->at_next_turn = NULL;
    loop->reasons_to_live -= function != NULL;
    lanepool_wake_overdue();
    lanepool_loop_update();
    if (function) {
        function();
    }
    lanepool_run_deferred(NULL);
}

ZEND_METHOD(Lanepool_LoopCallbacks, onReadable)
{
    if (LANEPOOL_G(loop).forked) {
        lanepool_loop_attach_for_pools();
    }
    lp_thread_rearm();
    lanepool_wake_all_due();
    lanepool_run_chores();
}

ZEND_METHOD(Lanepool_LoopCallbacks, resumeNext)
{
    ZEND_PARSE_PARAMETERS_NONE();
    lanepool_revolt_resume_next();
}

void lanepool_loop_register(void)
{
    lanepool_upcalls = (lanepool_upcall_table){
        .may_switch = lanepool_may_switch,
        .suspend = lanepool_suspend,
        .wake_due = lanepool_wake_due,
        .waiters_add_to_gc = lanepool_waiters_add_to_gc,
        .abandon_waiters_of = lanepool_abandon_waiters_of,
        .defer = lanepool_defer,
        .run_deferred = lanepool_run_deferred,
        .tasks_finish = lanepool_tasks_finish,
        .loop_attach_for_pools = lanepool_loop_attach_for_pools,
        .loop_enter_child = lanepool_loop_enter_child,
    };
    callbacks_ce = register_class_Lanepool_LoopCallbacks();
    lanepool_swoole_register();
    zend_observer_class_linked_register(notice_class);
    /* A server may start the module again. */
    if (zend_interrupt_function != on_interrupt) {
        next_interrupt_function = zend_interrupt_function;
        zend_interrupt_function = on_interrupt;
    }
}

void lanepool_loop_begin_request(void)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    *loop = (lanepool_loop){0};
    lanepool_sockets_begin_request();
    lanepool_list_init(&loop->on_sockets);
    lanepool_swoole_begin_request();
    lanepool_list_init(&loop->ready);
    lanepool_list_init(&loop->woken);
    lanepool_list_init(&loop->abandoned);
    lanepool_list_init(&loop->deferred);
}

void lanepool_loop_end_request(void)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);
    zend_object *object = loop->object;

    loop->ended = true;
    loop->may_exist = loop->does_chores = false;
    loop->scheduler = NULL;
    loop->object = NULL;
    lanepool_abandon_waiters();
    lanepool_revolt_end_request();
    lanepool_swoole_end_request();
    drop(&LANEPOOL_G(tasks).fiber_local);
    drop(&loop->stream);
    drop_callbacks(loop);
    if (object) {
        OBJ_RELEASE(object);
    }
}
