#include "pdo/session/session.h"

#include "pdo/connection/checkout.h"
#include "pdo/connection/suspension.h"
#include "pdo/errors.h"
#include "pdo/session/attributes.h"
#include "pdo/session/functions.h"
#include "pdo/session/orphans.h"
#include "pdo/session/refusals.h"
#include "pdo/session/reservation.h"
#include "pdo/session/statement.h"

zend_object *lanepool_session_pdo(lanepool_session *session)
{
    return Z_OBJ_P(session->slot ? &session->slot->value : &session->lost);
}

static lanepool_slot *unbind(lanepool_session *session)
{
    lanepool_slot *slot = session->slot;

    lanepool_orphans_free(&session->orphans);
    session->slot = NULL;
    session->binding++;
    session->in_transaction = false;
    lanepool_statements_note_break(session);
    return slot;
}

/* Whether the task's calls have shown that its session has state beyond a transaction. */
static bool shows_state(const lanepool_connection *connection)
{
    return (connection->flags & LP_SQL_SESSION) ||
           (connection->is_used && connection->setup.makes_tables) ||
           connection->handle->auto_commit != connection->autocommit;
}

static void leave_results(lanepool_session *session)
{
    const lanepool_reply reply = lanepool_connection_reply(lanepool_session_connection(session));

    lanepool_results_leave(&session->results, &reply);
}

/* After a break the task's calls go to the dead PDO, and so fail as they would on a plain one. A
 * task that had nothing to lose goes on. A fork child is a task of its own, which has lost only
 * what it visibly inherited. */
static void lose(lanepool_session *session)
{
    const lanepool_connection *connection = lanepool_session_connection(session);
    lanepool_driver *driver = session->pooled->driver;
    bool owns_session = !session->pooled->is_transaction_mode && !session->slot->inherited;
    bool has_state = shows_state(connection) || (owns_session && connection->is_used);

    if (session->task && (has_state || session->in_transaction)) {
        ZVAL_COPY(&session->lost, &session->slot->value);
        session->lost_only_transaction = !has_state;
    }
    if (session->pooled->is_transaction_mode) {
        leave_results(session);
        lanepool_results_lose(&session->results);
    }
    lanepool_wire_pool_of(driver)->breaks++;
    lanepool_connection_discard(driver, unbind(session));
}

void lanepool_session_observe(lanepool_session *session, const zval *error_info)
{
    const lanepool_connection *connection = lanepool_session_connection(session);

    if (!connection) {
        return;
    }
    lanepool_pdo_state state =
        session->slot->inherited ? LANEPOOL_PDO_BROKEN : lanepool_connection_state(connection);
    if (state == LANEPOOL_PDO_BROKEN ||
        lanepool_error_kind_of(connection->dialect, error_info) == LANEPOOL_FATAL_ERROR) {
        lose(session);
        return;
    }
    if (state != LANEPOOL_PDO_BUSY) {
        session->in_transaction = state == LANEPOOL_PDO_IN_TRANSACTION;
    }
    if (error_info && connection->base.wire) {
        lanepool_wire_check_primary(session->pooled->driver, connection->base.wire);
    }
}

static bool bind_connection(lanepool_session *session, uint32_t flags)
{
    lanepool_slot *slot = lanepool_reservation_take(session, flags);

    if (!slot) {
        lanepool_reservations_make_room(session->pooled->driver);
        slot = lanepool_check_out(session->pooled);
    }
    if (!slot) {
        return false;
    }
    lanepool_attributes_copy_pdos(session->pooled, ((lanepool_connection *)slot->extra)->handle);
    /* Code that ran meanwhile, in this very task, may have been first. */
    if (lanepool_session_has_pdo(session) || session->reservation.slot) {
        lanepool_check_in(session->pooled->driver, slot);
    } else {
        session->slot = slot;
        lanepool_lease_bind(session->pooled->driver->engine, &slot->lease,
                            lanepool_current_flow_key());
    }
    return true;
}

bool lanepool_session_connect(lanepool_session *session, uint32_t flags)
{
    const lanepool_pooled_pdo *pooled = session->pooled;

    while (!lanepool_session_has_pdo(session)) {
        if (!bind_connection(session, flags)) {
            return false;
        }
    }
    if (session->slot && lanepool_connection_is_busy(lanepool_session_connection(session))) {
        lanepool_refuse_busy();
        return false;
    }
    if (session->slot) {
        return lanepool_attributes_apply(pooled, lanepool_session_connection(session)) &&
               lanepool_functions_apply(pooled, session->slot);
    }
    if (!Z_PDO_DBH_P(&session->lost)->driver) {
        lanepool_pdo_throw("08003", "The session belongs to the parent process: call release() "
                                    "before the fork, or in the child");
        return false;
    }
    lanepool_attributes_apply_to_dead(pooled, Z_PDO_DBH_P(&session->lost));
    return true;
}

/* Whether a task in transaction mode still needs this very session. */
static bool is_pinned(const lanepool_session *session)
{
    const lanepool_connection *connection = lanepool_session_connection(session);
    bool may_have_begun = lanepool_connection_reply(connection).hides_transaction;

    return session->in_transaction || may_have_begun || shows_state(connection) ||
           lanepool_slot_is_referred_to(session->slot);
}

static void give_back_for_good(lanepool_session *session)
{
    const lanepool_pooled_pdo *pooled = session->pooled;

    lanepool_statements_detach(session);
    if (!session->slot) {
        return;
    }
    /* A reset would be wasted on a connection whose pool is about to close. */
    if (pooled->is_closing && !pooled->driver->is_persistent) {
        lanepool_connection_discard(pooled->driver, unbind(session));
    } else {
        lanepool_check_in(pooled->driver, unbind(session));
    }
}

/* A driver that frees a statement also discards any results that are still to be read. */
static void free_orphans_if_idle(lanepool_session *session)
{
    const lanepool_connection *connection = lanepool_session_connection(session);

    if (!lanepool_list_is_empty(&session->orphans) &&
        lanepool_connection_state(connection) != LANEPOOL_PDO_BUSY &&
        !lanepool_connection_reply(connection).has_more) {
        lanepool_orphans_free(&session->orphans);
    }
}

static void settle(lanepool_session *session)
{
    if (session->slot && !lanepool_session_connection(session)->calls) {
        free_orphans_if_idle(session);
        /* A statement's destructor may have met a break. */
        lanepool_session_observe(session, NULL);
    }
    const lanepool_connection *connection = lanepool_session_connection(session);
    if (!connection || connection->calls) {
        return;
    }
    if (!session->task) {
        give_back_for_good(session);
    } else if (!connection->is_used) {
        lanepool_check_in(session->pooled->driver, unbind(session));
    } else if (session->pooled->is_transaction_mode && !is_pinned(session)) {
        leave_results(session);
        lanepool_reserve_or_check_in(session, unbind(session));
    }
}

static void session_delete(lanepool_session *session)
{
    lanepool_reservation_forget(session);
    lanepool_unlink(&session->link);
    zval_ptr_dtor(&session->lost);
    zval_ptr_dtor(&session->error_info);
    efree(session);
}

void lanepool_session_leave(lanepool_session *session)
{
    if (EG(active)) {
        settle(session);
    }
    if (--session->references == 0) {
        session_delete(session);
    }
}

/* If a call is in progress, the connection goes back as that ends. */
static void end_task(lanepool_task_member *member)
{
    lanepool_session *session = (lanepool_session *)member;
    zend_object *object = session->pooled->object;
    bool is_alive = !(OBJ_FLAGS(object) & IS_OBJ_FREE_CALLED);

    if (is_alive) {
        GC_ADDREF(object);
    }
    session->task = NULL;
    session->pooled->main_flow_began_with_setting &= !session->began_with_setting;
    lanepool_reservation_end(session);
    lanepool_session_leave(session);
    if (is_alive) {
        OBJ_RELEASE(object);
    }
}

static lanepool_session *session_new(lanepool_pooled_pdo *pooled, lanepool_task *task)
{
    lanepool_session *session = ecalloc(1, sizeof *session);

    session->member.end = end_task;
    session->pooled = pooled;
    session->task = task;
    session->references = 1;
    lanepool_list_init(&session->statements);
    lanepool_list_init(&session->orphans);
    lanepool_link_before(&task->members, &session->member.link);
    lanepool_link_before(&pooled->sessions, &session->link);
    return session;
}

lanepool_session *lanepool_session_of(const lanepool_task *task, const lanepool_pooled_pdo *pooled,
                                      const pdo_dbh_t *handle)
{
    if (!task) {
        return NULL;
    }
    for (lanepool_link *it = task->members.next; it != &task->members; it = it->next) {
        lanepool_session *session = (lanepool_session *)it;

        if (((lanepool_task_member *)it)->end == end_task &&
            (session->pooled == pooled ||
             (session->slot && lanepool_session_connection(session)->handle == handle))) {
            return session;
        }
    }
    return NULL;
}

lanepool_session *lanepool_session_enter(lanepool_pooled_pdo *pooled)
{
    lanepool_tasks_finish();
    lanepool_task *task = lanepool_refuses_unknown_coroutine() ? NULL : lanepool_task_current();
    if (!task) {
        return NULL;
    }
    lanepool_session *session = lanepool_session_of(task, pooled, NULL);
    session = session ? session : session_new(pooled, task);
    session->references++;
    /* After a fork the connection is the parent's. */
    if (UNEXPECTED(session->slot && session->slot->inherited) &&
        !lanepool_connection_is_busy(lanepool_session_connection(session))) {
        lose(session);
    }
    return session;
}

lanepool_session *lanepool_session_enter_to_use(lanepool_pooled_pdo *pooled)
{
    lanepool_session *session = lanepool_session_enter(pooled);

    if (session && !lanepool_is_main_flow() && lanepool_refuses_fiber(pooled)) {
        lanepool_session_leave(session);
        return NULL;
    }
    return session;
}

void lanepool_session_release(lanepool_pooled_pdo *pooled)
{
    lanepool_tasks_finish();
    lanepool_session *session = lanepool_session_of(lanepool_task_if_begun(), pooled, NULL);
    if (session) {
        lanepool_unlink(&session->member.link);
        end_task(&session->member);
    }
}

void lanepool_sessions_end(lanepool_pooled_pdo *pooled)
{
    pooled->is_closing = true;
    while (!lanepool_list_is_empty(&pooled->sessions)) {
        lanepool_session *session = lanepool_session_in(pooled->sessions.next);

        lanepool_unlink(&session->link);
        lanepool_orphans_free(&session->orphans);
        if (!session->task) {
            continue;
        }
        lanepool_unlink(&session->member.link);
        if (EG(active)) {
            end_task(&session->member);
        } else {
            lanepool_session_leave(session);
        }
    }
}

void lanepool_clear_error(lanepool_session *session)
{
    session->has_run = true;
    zval_ptr_dtor(&session->error_info);
    ZVAL_UNDEF(&session->error_info);
}
