#include "pdo/class/transactions.h"

#include "driver/exception_guard.h"
#include "pdo/class/object.h"
#include "pdo/errors.h"
#include "pdo/session/calls.h"

#include <Zend/zend_exceptions.h>

bool lanepool_end_lost_transaction(lanepool_session *session)
{
    zval lost;

    if (!session->lost_only_transaction) {
        return false;
    }
    session->lost_only_transaction = false;
    ZVAL_COPY_VALUE(&lost, &session->lost);
    ZVAL_UNDEF(&session->lost);
    zval_ptr_dtor(&lost);
    return true;
}

void lanepool_refuse_commit(void)
{
    lanepool_pdo_throw("08006", "The transaction was rolled back, as its connection broke");
}

static void control_transaction(lanepool_session *session, const char *name, zval *result)
{
    const lanepool_method method = {.name = name};

    lanepool_session_run(session, &method, NULL, 0, result, 0, NULL);
}

/* A task that is interrupted takes the exception to mean that no transaction has begun, although
 * the server has most often been quicker. */
static void begin_transaction(lanepool_session *session, zval *result)
{
    const bool had_one = session->in_transaction;
    lanepool_exception_guard guard;
    zval unused;

    control_transaction(session, "begintransaction", result);
    if (!EG(exception) || had_one || !session->in_transaction) {
        return;
    }
    lanepool_guard_enter(&guard);
    zend_fiber_switch_block();
    control_transaction(session, "rollback", &unused);
    zend_fiber_switch_unblock();
    lanepool_guard_catch(&guard, NULL, NULL);
    lanepool_guard_leave(&guard);
}

ZEND_METHOD(Lanepool_PDO, beginTransaction)
{
    ZEND_PARSE_PARAMETERS_NONE();
    lanepool_session *session = lanepool_enter_to_use(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    if (session->lost_only_transaction) {
        zend_throw_exception(lanepool_pdo.exception, "There is already an active transaction", 0);
    } else {
        begin_transaction(session, return_value);
    }
    lanepool_session_leave(session);
}

static void end_transaction(const zval *object, bool commits, zval *return_value)
{
    lanepool_session *session = lanepool_enter_to_use(object);

    if (!session) {
        RETURN_THROWS();
    }
    if (lanepool_end_lost_transaction(session)) {
        if (commits) {
            lanepool_refuse_commit();
        }
        RETVAL_TRUE;
    } else if (lanepool_session_has_pdo(session)) {
        control_transaction(session, commits ? "commit" : "rollback", return_value);
        /* In any error mode: nobody must take that for a commit. */
        if (lanepool_end_lost_transaction(session) && commits && !EG(exception)) {
            lanepool_pdo_throw("08007",
                               "The connection broke, and the transaction may not be committed");
        }
    } else {
        zend_throw_exception(lanepool_pdo.exception, "There is no active transaction", 0);
    }
    lanepool_session_leave(session);
}

ZEND_METHOD(Lanepool_PDO, commit)
{
    ZEND_PARSE_PARAMETERS_NONE();
    end_transaction(ZEND_THIS, true, return_value);
}

ZEND_METHOD(Lanepool_PDO, rollBack)
{
    ZEND_PARSE_PARAMETERS_NONE();
    end_transaction(ZEND_THIS, false, return_value);
}

ZEND_METHOD(Lanepool_PDO, inTransaction)
{
    static const lanepool_method method = {.name = "intransaction"};

    ZEND_PARSE_PARAMETERS_NONE();
    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    RETVAL_BOOL(session->lost_only_transaction);
    if (lanepool_session_has_pdo(session) && !session->lost_only_transaction &&
        lanepool_session_connect(session, 0)) {
        lanepool_session_forward(session, &method, return_value, 0, NULL);
    }
    lanepool_session_leave(session);
}
