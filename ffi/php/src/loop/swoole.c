#include "loop/swoole.h"

#include "loop/flows.h"
#include "loop/loop.h"
#include "loop/sockets.h"
#include "loop/waiting.h"

/*
 * Whatever Swoole watches keeps its loop alive, so it has our descriptors only while it is to be
 * kept alive. The timer is a descriptor too, because scripts call Swoole\Timer::clearAll().
 *
 * A turn is a deferred callback. It resumes the ready coroutines, releases what ended ones held,
 * and only then stops watching: most of them wait again at once.
 */

#include "../../stubs/swoole_arginfo.h"

#include <Zend/zend_closures.h>
#include <Zend/zend_exceptions.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/timerfd.h>

#define COROUTINE "swoole\\coroutine"
#define EVENT "swoole\\event"

/* SW_GLOBAL_HOOK_ON_REACTOR_DESTROY, of Swoole's C API. */
#define ON_LOOP_END 9

typedef struct swoole_task {
    zend_long id;
    zend_object std;
} swoole_task;

static zend_class_entry *task_ce;
static zend_object_handlers task_handlers;
static void (*cancel_queries)(void);

/* From the start of a coroutine to the end of its loop. This is not among the module's globals,
 * because a server's master has loops on threads that run no PHP. */
static _Thread_local bool loop_exists;

static swoole_task *task_from(zend_object *object)
{
    return (swoole_task *)((char *)object - offsetof(swoole_task, std));
}

static zend_object *task_create(zend_class_entry *ce)
{
    swoole_task *task = zend_object_alloc(sizeof *task, ce);

    zend_object_std_init(&task->std, ce);
    task->std.handlers = &task_handlers;
    return &task->std;
}

static zend_class_entry *find_class(const char *lowercase_name)
{
    return zend_hash_str_find_ptr(EG(class_table), lowercase_name, strlen(lowercase_name));
}

/* Calls a static method that gives an integer or a boolean. False is 0. zend_call_function() would
 * serve an interrupt afterwards, at which Swoole may switch coroutines. */
static zend_long call(const char *class_name, const char *name, uint32_t count, zval *arguments)
{
    zend_class_entry *ce = find_class(class_name);
    zend_function *method =
        ce ? zend_hash_str_find_ptr(&ce->function_table, name, strlen(name)) : NULL;
    zval result = {0};

    if (!method) {
        zend_throw_error(NULL, "Lanepool needs the method %s::%s()", class_name, name);
        return 0;
    }
    zend_execute_data *frame =
        zend_vm_stack_push_call_frame(ZEND_CALL_TOP_FUNCTION, method, count, ce);
    for (uint32_t i = 0; i < count; i++) {
        ZVAL_COPY_VALUE(ZEND_CALL_ARG(frame, i + 1), &arguments[i]);
    }
    frame->prev_execute_data = EG(current_execute_data);
    EG(current_execute_data) = frame;
    method->internal_function.handler(frame, &result);
    EG(current_execute_data) = frame->prev_execute_data;
    zend_vm_stack_free_call_frame(frame);
    return Z_TYPE(result) == IS_LONG ? Z_LVAL(result) : Z_TYPE(result) == IS_TRUE;
}

static zend_long call_with(const char *class_name, const char *name, zend_long number)
{
    zval argument;

    ZVAL_LONG(&argument, number);
    return call(class_name, name, 1, &argument);
}

static zval *closure_of(zval *closure, const char *name)
{
    if (Z_ISUNDEF_P(closure)) {
        zend_function *method =
            zend_hash_str_find_ptr(&task_ce->function_table, name, strlen(name));
        zend_create_fake_closure(closure, method, task_ce, task_ce, NULL);
    }
    return closure;
}

/* Otherwise Swoole would make a new loop, which nothing is left to run. */
static bool has_loop(void)
{
    return loop_exists && !LANEPOOL_G(loop).ended && !CG(unclean_shutdown);
}

static void start_watching(lanepool_swoole_watch *watch, zval *callback)
{
    zval arguments[2];

    if (watch->descriptor >= 0 && !watch->is_watched) {
        ZVAL_LONG(&arguments[0], watch->descriptor);
        ZVAL_COPY_VALUE(&arguments[1], callback);
        watch->is_watched = call(EVENT, "add", 2, arguments) != 0;
    }
}

static void stop_watching(lanepool_swoole_watch *watch)
{
    if (watch->is_watched && call_with(EVENT, "isset", watch->descriptor)) {
        call_with(EVENT, "del", watch->descriptor);
    }
    watch->is_watched = false;
}

static void watch_if_kept_alive(void)
{
    lanepool_swoole *swoole = &LANEPOOL_G(swoole);

    if (swoole->is_kept_alive && !swoole->is_inherited && has_loop()) {
        start_watching(&swoole->stream, lanepool_loop_callback(LANEPOOL_ON_READABLE));
        if (swoole->timer_is_set) {
            start_watching(&swoole->timer, closure_of(&swoole->on_timer, "ontimer"));
        }
    }
}

/* A fiber that yielded its coroutine would leave PHP believing that it still runs. */
static zend_object *current_task(zend_object *self)
{
    if (!lanepool_is_in_coroutine() || lanepool_is_fiber()) {
        return NULL;
    }
    zend_object *task = task_create(task_ce);
    task_from(task)->id = call(COROUTINE, "getcid", 0, NULL);
    return task;
}

/* Coroutine::cancel() throws only if it is asked to. Our callers have no other way to fail. */
static bool suspend(zend_object *self, zend_object *task)
{
    if (!call(COROUTINE, "yield", 0, NULL) && !EG(exception)) {
        zend_class_entry *ce = find_class(COROUTINE "\\canceledexception");

        zend_throw_exception(ce ? ce : find_class("swoole\\exception"),
                             "The coroutine was canceled", ECANCELED);
    }
    return true;
}

static void resume_ready(zend_object *self)
{
    lanepool_swoole_queue_turn();
}

/* This also takes back an expiry that has not been seen to. */
static void arm_timer(zend_long ms)
{
    lanepool_swoole *swoole = &LANEPOOL_G(swoole);
    struct itimerspec time = {0};

    if (ms >= 0) {
        time.it_value = (struct timespec){ms / 1000, ms % 1000 * 1000000 + 1};
    }
    swoole->timer_is_set = ms >= 0;
    timerfd_settime(swoole->timer.descriptor, 0, &time, NULL);
}

static void set_timer(zend_object *self, zend_long ms)
{
    if (!LANEPOOL_G(swoole).is_inherited) {
        arm_timer(ms);
        watch_if_kept_alive();
    }
}

static void close_descriptor(lanepool_swoole_watch *watch)
{
    if (watch->descriptor >= 0) {
        close(watch->descriptor);
    }
    watch->descriptor = -1;
}

static void watch(zend_object *self, zval *stream)
{
    lanepool_swoole *swoole = &LANEPOOL_G(swoole);

    stop_watching(&swoole->stream);
    stop_watching(&swoole->timer);
    close_descriptor(&swoole->stream);
    close_descriptor(&swoole->timer);
    swoole->timer_is_set = swoole->is_inherited = false;
    if (!stream) {
        return;
    }
    swoole->timer.descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    /* A duplicate of its own, which renumber() may replace. */
    swoole->stream.descriptor = lanepool_sockets_descriptor();
    if (swoole->timer.descriptor < 0 || swoole->stream.descriptor < 0) {
        zend_throw_error(NULL, "Lanepool has no descriptor for the event loop: %s",
                         strerror(errno));
        return;
    }
    watch_if_kept_alive();
}

static void keep_alive(zend_object *self, bool keep)
{
    lanepool_swoole *swoole = &LANEPOOL_G(swoole);

    swoole->is_kept_alive = keep;
    if (keep) {
        watch_if_kept_alive();
    } else if (swoole->stream.is_watched) {
        lanepool_swoole_queue_turn();
    }
}

const lanepool_scheduler lanepool_swoole_scheduler = {
    current_task, suspend, resume_ready, set_timer, watch, keep_alive,
};

ZEND_METHOD(Lanepool_SwooleTask, onTimer)
{
    zval result;

    set_timer(NULL, -1);
    call_user_function(NULL, NULL, lanepool_loop_callback(LANEPOOL_ON_TIMER), &result, 0, NULL);
}

/* Those that become ready meanwhile have the next turn, so that the loop's other work goes on. */
static void resume_those_ready(void)
{
    const lanepool_loop *loop = &LANEPOOL_G(loop);
    uint32_t count = 0;
    zend_object *task;

    for (const lanepool_link *link = loop->ready.next; link != &loop->ready; link = link->next) {
        count++;
    }
    while (count-- && loop->scheduler == &lanepool_swoole_scheduler && !EG(exception) &&
           (task = lanepool_next_ready_task())) {
        call_with(COROUTINE, "resume", task_from(task)->id);
        OBJ_RELEASE(task);
    }
}

ZEND_METHOD(Lanepool_SwooleTask, onTurn)
{
    lanepool_swoole *swoole = &LANEPOOL_G(swoole);

    ZEND_PARSE_PARAMETERS_NONE();
    swoole->turn_is_queued = false;
    resume_those_ready();
    lanepool_loop_serve_interrupt();
    if (!swoole->is_kept_alive) {
        stop_watching(&swoole->stream);
        stop_watching(&swoole->timer);
    }
}

void lanepool_swoole_note_start(void)
{
    loop_exists = true;
}

bool lanepool_swoole_queue_turn(void)
{
    lanepool_swoole *swoole = &LANEPOOL_G(swoole);

    if (has_loop() && !swoole->turn_is_queued) {
        swoole->turn_is_queued = call(EVENT, "defer", 1, closure_of(&swoole->on_turn, "onturn"));
    }
    return swoole->turn_is_queued;
}

void lanepool_swoole_enter_child(void)
{
    LANEPOOL_G(swoole).is_inherited = true;
    LANEPOOL_G(swoole).turn_is_queued = false;
}

bool lanepool_swoole_hooks(const char *constant)
{
    const zval *flag =
        lanepool_is_in_coroutine() ? zend_get_constant_str(constant, strlen(constant)) : NULL;

    return flag && (call("swoole\\runtime", "gethookflags", 0, NULL) & zval_get_long((zval *)flag));
}

/* Swoole goes on taking the old number for watched, so no other file may get it. */
static void renumber(lanepool_swoole_watch *watch)
{
    if (watch->is_watched) {
        *watch = (lanepool_swoole_watch){fcntl(watch->descriptor, F_DUPFD_CLOEXEC, 3), false};
        if (watch->descriptor < 0) {
            zend_error(E_CORE_WARNING, "Lanepool has no descriptor for the next event loop: %s",
                       strerror(errno));
        }
    }
}

/* The loop may have been stopped with coroutines asleep, which then never go on. A server's worker
 * exits after this without ending its request. */
static void on_loop_end(void *loop)
{
    if (!loop_exists) {
        return;
    }
    lanepool_swoole *swoole = &LANEPOOL_G(swoole);

    loop_exists = swoole->turn_is_queued = false;
    if (swoole->is_inherited || !swoole->stream.is_watched) {
        return;
    }
    renumber(&swoole->stream);
    renumber(&swoole->timer);
    zend_try
    {
        lanepool_abandon_waiters();
        lanepool_loop_update();
        cancel_queries();
    }
    zend_end_try();
}

void lanepool_swoole_follow_loops(void (*cancel)(void))
{
    static atomic_flag is_done = ATOMIC_FLAG_INIT;
    void (*add_hook)(int type, void (*hook)(void *), int is_last);

    if (!atomic_flag_test_and_set(&is_done) &&
        (*(void **)&add_hook = dlsym(RTLD_DEFAULT, "swoole_add_hook"))) {
        cancel_queries = cancel;
        add_hook(ON_LOOP_END, on_loop_end, true);
    }
}

void lanepool_swoole_register(void)
{
    task_ce = register_class_Lanepool_SwooleTask();
    task_ce->create_object = task_create;
    task_handlers = std_object_handlers;
    task_handlers.offset = offsetof(swoole_task, std);
    task_handlers.clone_obj = NULL;
}

void lanepool_swoole_begin_request(void)
{
    LANEPOOL_G(swoole) = (lanepool_swoole){.stream.descriptor = -1, .timer.descriptor = -1};
}

void lanepool_swoole_end_request(void)
{
    lanepool_swoole *swoole = &LANEPOOL_G(swoole);

    loop_exists = false;
    close_descriptor(&swoole->stream);
    close_descriptor(&swoole->timer);
    zval_ptr_dtor(&swoole->on_turn);
    zval_ptr_dtor(&swoole->on_timer);
    lanepool_swoole_begin_request();
}
