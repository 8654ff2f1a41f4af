/* What happens around each call that reaches a connection. */
#include "pooled.h"

#include "../shield.h"

/* The handle gets the statement class only for a call: a persistent one must keep nothing of a
 * request. */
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
    lanepool_shield shield;
    zval attribute;

    if (!failed && *handle->error_code) {
        lanepool_clear_error(session);
    }
    /* Any method that clears the error also frees the statement of a query that failed. */
    if ((failed || handle->query_stmt) && handle->driver) {
        if (handle->query_stmt) {
            lanepool_pdo_forget_statement(handle, handle->query_stmt->driver_data);
        }
        ZVAL_LONG(&attribute, PDO_ATTR_ERRMODE);
        lanepool_shield_enter(&shield);
        lanepool_pdo_call(pdo, "getattribute", NULL, 1, &attribute);
        lanepool_shield_catch(&shield, session->template->driver, "a statement's destructor");
        lanepool_shield_leave(&shield);
    }
    return failed;
}

bool lanepool_session_forward(lanepool_session *session, const lanepool_method *method,
                              zval *result, uint32_t count, zval *arguments)
{
    const pdo_dbh_t *own = php_pdo_dbh_fetch_inner(session->template->object);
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
        lanepool_session_connection(session)->calls++;
    }
    return session->binding;
}

void lanepool_session_end_call(lanepool_session *session, uint64_t binding, const zval *error_info)
{
    if (session->slot && session->binding == binding) {
        lanepool_session_connection(session)->calls--;
        lanepool_session_observe(session, error_info);
    }
}

void lanepool_before_prepare(lanepool_session *session, uint32_t flags)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    if (connection) {
        connection->reset.is_needed = true;
        /* SQLite carries out some pragmas as it prepares them. */
        connection->reset.flags |= connection->dialect == LP_DIALECT_SQLITE ? flags : 0;
    }
}

bool lanepool_sql_starts_with(const zend_string *sql, const char *verb)
{
    return sql &&
           strncasecmp(ZSTR_VAL(sql) + strspn(ZSTR_VAL(sql), " \t\r\n"), verb, strlen(verb)) == 0;
}

/* The scanner counts LISTEN as beyond a reset, because notifications queue in the client. A
 * check-out drops those. */
static bool is_lone_listen(const zend_string *sql)
{
    const char *end = ZSTR_VAL(sql) + strcspn(ZSTR_VAL(sql), ";");

    return lanepool_sql_starts_with(sql, "listen ") && !end[strspn(end, "; \t\r\n")];
}

bool lanepool_before_sql(lanepool_session *session, const zend_string *sql, uint32_t flags)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    if (!connection) {
        return true;
    }
    connection->reset.is_needed = true;
    if (!lanepool_results_may_be_read(&session->results, connection, sql, flags)) {
        return false;
    }
    if ((flags & LP_SQL_STICKY) && sql && is_lone_listen(sql)) {
        flags &= ~(uint32_t)LP_SQL_STICKY;
    }
    /* Beforehand, since a text with several statements may fail half-way. */
    connection->reset.flags |= flags;
    return true;
}

void lanepool_after_sql(lanepool_session *session, const zend_string *sql, uint32_t flags,
                        const zval *error_info)
{
    const lanepool_connection *connection = lanepool_session_connection(session);

    if (!session->has_sent && !error_info && !EG(active_fiber)) {
        lanepool_note_first_statement(session, sql, flags);
    }
    session->has_sent = true;
    if (connection && session->template->is_transaction_mode) {
        lanepool_results_note(&session->results, connection, sql, flags, error_info);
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
