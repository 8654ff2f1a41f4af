#include "pdo/session/calls.h"

#include "driver/exception_guard.h"
#include "pdo/connection/activity.h"
#include "pdo/connection/suspension.h"
#include "pdo/errors.h"
#include "pdo/session/refusals.h"

/* The handle gets the statement class only for a call, since its arguments may refer to the object.
 */
static void call_with_statement_class(const pdo_dbh_t *own, zend_object *pdo, const char *name,
                                      zval *result, uint32_t count, zval *arguments)
{
    pdo_dbh_t *handle = php_pdo_dbh_fetch_inner(pdo);
    zend_class_entry *ce = handle->def_stmt_ce;
    zval before;
    zval lent;

    ZVAL_COPY_VALUE(&before, &handle->def_stmt_ctor_args);
    ZVAL_COPY(&lent, &own->def_stmt_ctor_args);
    ZVAL_COPY_VALUE(&handle->def_stmt_ctor_args, &lent);
    handle->def_stmt_ce = own->def_stmt_ce;
    lanepool_pdo_call(pdo, name, result, count, arguments);
    handle->def_stmt_ce = ce;
    ZVAL_COPY_VALUE(&handle->def_stmt_ctor_args, &before);
    zval_ptr_dtor(&lent);
}

void lanepool_pdo_call_drivers(zend_object *pdo, zend_string *name, HashTable *arguments,
                               zval *result)
{
    zend_function *method = pdo->handlers->get_method(&pdo, name, NULL);

    if (method) {
        zend_call_known_function(method, pdo, pdo->ce, result, 0, NULL, arguments);
    } else if (!EG(exception)) {
        zend_throw_error(NULL, "Call to undefined method Lanepool\\PDO::%s()", ZSTR_VAL(name));
    }
}

bool lanepool_session_copy_error(lanepool_session *session, zend_object *pdo)
{
    pdo_dbh_t *handle = php_pdo_dbh_fetch_inner(pdo);
    const char *sqlstate = handle->query_stmt ? handle->query_stmt->error_code : handle->error_code;

    if (!lanepool_sqlstate_is_error(sqlstate)) {
        return false;
    }
    lanepool_clear_error(session);
    lanepool_pdo_error_info(handle, handle->query_stmt, &session->error_info);
    return true;
}

/* Moves the handle's error to the session, so that the next task finds none. */
static bool take_error(lanepool_session *session, zend_object *pdo)
{
    pdo_dbh_t *handle = php_pdo_dbh_fetch_inner(pdo);
    const bool failed = lanepool_session_copy_error(session, pdo);
    lanepool_exception_guard guard;
    zval attribute;

    if (!failed && *handle->error_code) {
        lanepool_clear_error(session);
    }
    /* Any method that clears the error also frees the statement of a query that failed. */
    if ((failed || handle->query_stmt) && handle->driver) {
        ZVAL_LONG(&attribute, PDO_ATTR_ERRMODE);
        lanepool_guard_enter(&guard);
        lanepool_pdo_call(pdo, "getattribute", NULL, 1, &attribute);
        lanepool_guard_catch(&guard, session->pooled->driver, "a statement's destructor");
        lanepool_guard_leave(&guard);
    }
    return failed;
}

bool lanepool_session_forward(lanepool_session *session, const lanepool_method *method,
                              zval *result, uint32_t count, zval *arguments)
{
    const pdo_dbh_t *own = php_pdo_dbh_fetch_inner(session->pooled->object);
    zend_object *pdo = lanepool_session_pdo(session);
    uint64_t binding = lanepool_session_begin_call(session);
    char *sqlstate = php_pdo_dbh_fetch_inner(pdo)->error_code;

    /* It stays empty if the method leaves the last error as it is. */
    if (strcmp(sqlstate, PDO_ERR_NONE) == 0) {
        *sqlstate = '\0';
    }
    GC_ADDREF(pdo);
    ZVAL_NULL(result);
    if (method->drivers_name) {
        lanepool_pdo_call_drivers(pdo, method->drivers_name, method->drivers_arguments, result);
    } else if (own->def_stmt_ce != lanepool_pdo.statement) {
        call_with_statement_class(own, pdo, method->name, result, count, arguments);
    } else {
        lanepool_pdo_call(pdo, method->name, result, count, arguments);
    }
    bool failed = take_error(session, pdo);
    OBJ_RELEASE(pdo);
    lanepool_session_end_call(session, binding, failed ? &session->error_info : NULL);
    if (Z_ISUNDEF_P(result)) {
        ZVAL_NULL(result);
    }
    return !failed;
}

uint64_t lanepool_session_begin_call(lanepool_session *session)
{
    if (session->slot) {
        lanepool_connection_begin_call(lanepool_session_connection(session));
        lanepool_activity_update(session->pooled->driver, session->slot);
    }
    return session->binding;
}

void lanepool_session_end_call(lanepool_session *session, uint64_t binding, const zval *error_info)
{
    if (session->slot && session->binding == binding) {
        lanepool_connection_end_call(lanepool_session_connection(session));
        lanepool_activity_update(session->pooled->driver, session->slot);
        lanepool_session_observe(session, error_info);
    }
}

void lanepool_before_prepare(lanepool_session *session, uint32_t flags)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    if (connection) {
        connection->is_used = true;
        /* SQLite carries out some pragmas as it prepares them. */
        connection->flags |= connection->dialect == LP_DIALECT_SQLITE ? flags : 0;
    }
}

/* Throws unless `what` is NULL. */
static bool refuse_lost(const char *what)
{
    if (what) {
        lanepool_pdo_throw(
            "55000",
            "In Lanepool\\Mode::Transaction %s went back to the pool with the connection: read it "
            "in one transaction with its statement, or use Lanepool\\Mode::Session",
            what);
    }
    return !what;
}

bool lanepool_results_may_be_read(lanepool_session *session, const zend_string *sql, uint32_t flags)
{
    const lanepool_connection *connection = lanepool_session_connection(session);

    if (!session->results.lost || !connection) {
        return true;
    }
    const lanepool_reply reply = lanepool_connection_reply(connection);
    return refuse_lost(lanepool_results_find_lost(&session->results, &reply, connection->base.wire,
                                                  connection->setup.flags, lanepool_bytes_of(sql),
                                                  flags));
}

bool lanepool_before_sql(lanepool_session *session, const zend_string *sql, uint32_t flags)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    if (!connection) {
        return true;
    }
    connection->is_used = true;
    if (!lanepool_results_may_be_read(session, sql, flags)) {
        return false;
    }
    /* Beforehand, since a text with several statements may fail half-way. */
    connection->flags |= flags;
    return true;
}

void lanepool_after_sql(lanepool_session *session, const zend_string *sql, uint32_t flags,
                        const zval *error_info)
{
    const lanepool_connection *connection = lanepool_session_connection(session);

    if (!session->has_sent && !error_info && lanepool_is_main_flow()) {
        lanepool_note_first_statement(session, sql, flags);
    }
    session->has_sent = true;
    if (connection && session->pooled->is_transaction_mode) {
        const lanepool_reply reply = lanepool_connection_reply(connection);

        refuse_lost(lanepool_results_note(&session->results, &reply, lanepool_bytes_of(sql), flags,
                                          lanepool_error_kind_of(connection->dialect, error_info)));
    }
}

void lanepool_session_run(lanepool_session *session, const lanepool_method *method,
                          const zend_string *sql, uint32_t flags, zval *result, uint32_t count,
                          zval *arguments)
{
    if (!lanepool_session_connect(session, flags) || !lanepool_before_sql(session, sql, flags)) {
        return;
    }
    if (!lanepool_session_forward(session, method, result, count, arguments)) {
        lanepool_after_sql(session, sql, flags,
                           Z_ISUNDEF(session->error_info) ? NULL : &session->error_info);
    } else if (!EG(exception)) {
        lanepool_after_sql(session, sql, flags, NULL);
    }
}
