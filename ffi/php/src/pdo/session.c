/* Binding a task to a connection, and deciding when it goes back. */
#include "pooled.h"

#include "../shield.h"

#include <sys/socket.h>

zend_object *lanepool_session_pdo(lanepool_session *session)
{
    return Z_OBJ_P(session->slot ? &session->slot->value : &session->lost);
}

static lanepool_slot *unbind(lanepool_session *session)
{
    lanepool_slot *slot = session->slot;

    lanepool_session_connection(session)->is_leased = false;
    session->slot = NULL;
    session->binding++;
    session->statements = 0;
    session->in_transaction = false;
    session->is_pinned_by_insert = false;
    return slot;
}

void lanepool_session_drop(lanepool_session *session)
{
    int descriptor = lanepool_session_connection(session)->descriptor;
    lanepool_slot *slot = unbind(session);

    /* Whatever still has the PDO must not go on outside the budget. A client that has seen the
     * break has closed its socket, and the number may be another's by now. */
    if (GC_REFCOUNT(Z_OBJ(slot->value)) > 1 && !slot->inherited && descriptor >= 0) {
        lp_hang_up unused = {0};

        if (lanepool_pdo_descriptor(&slot->value, true, &unused) == descriptor) {
            shutdown(descriptor, SHUT_RDWR);
        }
    }
    lanepool_discard(session->template->driver, slot);
}

/* A transaction's later statements go to the dead connection, and fail as they would on plain PDO.
 */
static void lose(lanepool_session *session)
{
    if (session->in_transaction && session->task) {
        ZVAL_COPY(&session->lost, &session->slot->value);
    }
    lanepool_pdo_pool_of(session->template->driver)->breaks++;
    lanepool_session_drop(session);
}

void lanepool_session_observe(lanepool_session *session, const zval *error_info)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    if (!connection) {
        return;
    }
    lanepool_pdo_state state = session->slot->inherited
                                   ? LANEPOOL_PDO_BROKEN
                                   : lanepool_pdo_state_of(connection->handle, connection->native);
    if (state == LANEPOOL_PDO_BROKEN ||
        (error_info && lanepool_pdo_error_is_fatal(connection->dialect, error_info))) {
        lose(session);
        return;
    }
    bool is_unseen = error_info || state == LANEPOOL_PDO_BUSY;

    connection->is_status_stale |= is_unseen && connection->dialect == LP_DIALECT_MYSQL;
    if (session->template->shares) {
        lanepool_connection_note_warnings(connection, is_unseen);
    }
    if (state != LANEPOOL_PDO_BUSY) {
        session->in_transaction = state == LANEPOOL_PDO_IN_TRANSACTION;
        if (error_info) {
            lanepool_connection_note_leftovers(connection);
        }
    }
}

static bool bind_any(lanepool_session *session)
{
    lanepool_template *template = session->template;
    lanepool_slot *slot;

    lp_status status = lanepool_acquire(template->driver, template->timeout_ms, &slot);
    if (status != LP_OK) {
        if (!EG(exception)) {
            lanepool_pdo_throw_refusal(template, status);
        }
        return false;
    }
    lanepool_connection *connection = slot->extra;
    connection->is_leased = true;
    if (!lanepool_connection_admit(template, slot)) {
        lanepool_discard(template->driver, slot);
    } else if (session->slot) {
        /* Code that ran meanwhile, in this very task, was first. */
        connection->is_leased = false;
        lanepool_release(template->driver, slot);
    } else {
        session->slot = slot;
        if (!session->token || connection->token != session->token) {
            connection->has_foreign_ids = connection->token != 0;
            connection->token = session->token = ++LANEPOOL_G(last_serial);
            lanepool_pdo_set_last_id(connection->handle, connection->native, 0);
        }
    }
    return !EG(exception);
}

bool lanepool_session_connect(lanepool_session *session, bool exact)
{
    lanepool_template *template = session->template;

    while (Z_ISUNDEF(session->lost)) {
        if (!session->slot) {
            if (!bind_any(session)) {
                return false;
            }
        } else if (lanepool_attributes_apply(template, lanepool_session_connection(session)) &&
                   lanepool_setup_conform(template, session->slot, exact)) {
            return true;
        } else if (EG(exception)) {
            lose(session);
            return false;
        } else {
            lanepool_session_drop(session);
        }
    }
    if (!Z_PDO_DBH_P(&session->lost)->driver) {
        lanepool_pdo_throw("08003", "The transaction belongs to the parent process");
        return false;
    }
    lanepool_attributes_copy_pdos(template, Z_PDO_DBH_P(&session->lost));
    return true;
}

/* Makes a connection that no task is using fit for the next. */
static bool clean(lanepool_session *session)
{
    lanepool_connection *connection = lanepool_session_connection(session);
    lanepool_shield shield;

    if (!lanepool_connection_roll_back(connection) ||
        GC_REFCOUNT(Z_OBJ(session->slot->value)) > 1) {
        return false;
    }
    if (!connection->is_changed) {
        return true;
    }
    lanepool_shield_enter(&shield);
    bool is_reset = lanepool_connection_reset(session->template, session->slot);
    lanepool_shield_leave(&shield);
    return is_reset;
}

/* By anything but a call or a statement. */
static bool is_pinned(const lanepool_session *session)
{
    const lanepool_connection *connection = lanepool_session_connection(session);

    /* A stream of a large object, say, refers to the PDO. */
    return session->task &&
           (session->in_transaction || session->is_pinned_by_insert || connection->is_changed ||
            GC_REFCOUNT(Z_OBJ(session->slot->value)) > 1);
}

static void settle(lanepool_session *session)
{
    if (!session->slot || lanepool_session_connection(session)->calls || session->statements) {
        return;
    }
    if (!session->slot->inherited) {
        lanepool_connection_state(lanepool_session_connection(session));
    }
    lanepool_session_observe(session, NULL);
    if (!session->slot || is_pinned(session)) {
        return;
    }
    lanepool_session_connection(session)->has_statements = false;
    if (clean(session)) {
        lanepool_release(session->template->driver, unbind(session));
    } else {
        lanepool_session_drop(session);
    }
}

static void session_delete(lanepool_session *session)
{
    lanepool_unlink(&session->link);
    zval_ptr_dtor(&session->lost);
    zval_ptr_dtor(&session->error_info);
    if (session->last_id) {
        zend_string_release(session->last_id);
    }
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

/* A statement that outlives its task keeps the connection, but not the transaction. */
static void end_task(lanepool_task_member *member)
{
    lanepool_session *session = (lanepool_session *)member;
    zend_object *object = session->template->object;
    bool is_alive = !(OBJ_FLAGS(object) & IS_OBJ_FREE_CALLED);

    if (is_alive) {
        GC_ADDREF(object);
    }
    session->task = NULL;
    lanepool_session_observe(session, NULL);
    if (session->slot && session->in_transaction &&
        !lanepool_connection_roll_back(lanepool_session_connection(session))) {
        lanepool_session_drop(session);
    }
    session->in_transaction = false;
    lanepool_session_leave(session);
    if (is_alive) {
        OBJ_RELEASE(object);
    }
}

static lanepool_session *session_new(lanepool_template *template, lanepool_task *task)
{
    lanepool_session *session = ecalloc(1, sizeof *session);

    session->member.end = end_task;
    session->template = template;
    session->task = task;
    session->references = 1;
    lanepool_link_before(&task->members, &session->member.link);
    lanepool_link_before(&template->sessions, &session->link);
    return session;
}

lanepool_session *lanepool_session_enter(lanepool_template *template)
{
    lanepool_session *session = NULL;

    lanepool_tasks_finish();
    lanepool_task *task = lanepool_task_current();
    if (!task) {
        return NULL;
    }
    for (lanepool_link *it = task->members.next; it != &task->members && !session; it = it->next) {
        session = ((lanepool_session *)it)->template == template ? (lanepool_session *)it : NULL;
    }
    session = session ? session : session_new(template, task);
    session->references++;
    /* After a fork the connection is the parent's. */
    if (UNEXPECTED(session->slot && session->slot->inherited)) {
        lose(session);
    }
    return session;
}

void lanepool_sessions_end(lanepool_template *template)
{
    while (!lanepool_list_is_empty(&template->sessions)) {
        lanepool_session *session = lanepool_session_in(template->sessions.next);

        lanepool_unlink(&session->link);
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
