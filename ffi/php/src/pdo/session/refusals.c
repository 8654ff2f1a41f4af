#include "pdo/session/refusals.h"

#include "loop/scheduler.h"
#include "pdo/errors.h"

static bool is_in_coroutine_of(const char *lowercase_class, size_t length)
{
    zend_class_entry *ce = zend_hash_str_find_ptr(EG(class_table), lowercase_class, length);
    zend_function *method =
        ce ? zend_hash_str_find_ptr(&ce->function_table, ZEND_STRL("getcid")) : NULL;
    zval id = {0};

    if (!method || !(method->common.fn_flags & ZEND_ACC_STATIC)) {
        return false;
    }
    zend_call_known_function(method, NULL, ce, &id, 0, NULL, NULL);
    bool is_inside = Z_TYPE(id) == IS_LONG && Z_LVAL(id) > 0;
    zval_ptr_dtor(&id);
    return is_inside;
}

bool lanepool_refuses_unknown_coroutine(void)
{
    if (lanepool_is_in_coroutine() || (!is_in_coroutine_of(ZEND_STRL("swoole\\coroutine")) &&
                                       !is_in_coroutine_of(ZEND_STRL("openswoole\\coroutine")))) {
        return false;
    }
    lanepool_pdo_throw("IM001", "Lanepool\\PDO cannot tell these coroutines apart, so all would "
                                "share one session: load Swoole 5.1 or later in php.ini, or use a "
                                "plain PDO for each");
    return true;
}

void lanepool_note_first_statement(lanepool_session *session, const zend_string *sql,
                                   uint32_t flags)
{
    if (sql && session->task && lanepool_sql_is_setting(lanepool_bytes_of(sql), flags)) {
        session->began_with_setting = true;
        session->pooled->main_flow_began_with_setting = true;
    }
}

/* Looks through the tasks that are waiting for the running fiber to suspend. */
static bool is_resumed_from_transaction(const lanepool_pooled_pdo *pooled)
{
    const zend_fiber_context *flow = lanepool_current_flow();

    while ((flow = lanepool_caller_of(flow))) {
        const lanepool_session *session = lanepool_session_of(lanepool_task_of(flow), pooled, NULL);

        if (session && (session->in_transaction || session->lost_only_transaction)) {
            return true;
        }
    }
    return false;
}

static bool fibers_may_have_loop(void)
{
    const lanepool_loop *loop = &LANEPOOL_G(loop);

    return loop->may_exist &&
           (loop->revolt_declared || loop->scheduler == &lanepool_user_scheduler);
}

bool lanepool_refuses_fiber(const lanepool_pooled_pdo *pooled)
{
    if (pooled->main_flow_began_with_setting) {
        lanepool_pdo_throw(
            "HY010", "The main flow began with a setting, which this task's own session would not "
                     "have: put it in Lanepool\\PDO::ATTR_POOL_INIT_SQL, or call release() in the "
                     "main flow if it was meant for that alone");
        return true;
    }
    if (!fibers_may_have_loop() && is_resumed_from_transaction(pooled)) {
        lanepool_pdo_throw(
            "25000", "The task that started or resumed this fiber is inside a transaction, which "
                     "the fiber's own session would not be part of: end the transaction first, do "
                     "the work in that task, or run the fibers on an event loop");
        return true;
    }
    return false;
}
