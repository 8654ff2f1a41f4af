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

/* Moves the handle's error to the session, so that the next task finds none. */
static bool take_error(lanepool_session *session, zend_object *pdo, bool clears)
{
    pdo_dbh_t *handle = php_pdo_dbh_fetch_inner(pdo);
    const char *sqlstate = handle->query_stmt ? handle->query_stmt->error_code : handle->error_code;
    bool failed = *sqlstate && strcmp(sqlstate, PDO_ERR_NONE) != 0;
    lanepool_shield shield;
    zval attribute;

    if (failed || clears) {
        session->has_run = true;
        zval_ptr_dtor(&session->error_info);
        ZVAL_UNDEF(&session->error_info);
    }
    if (failed) {
        lanepool_pdo_error_info(handle, handle->query_stmt, &session->error_info);
    }
    /* Any method that clears the error also frees the statement of a query that failed. */
    if ((failed || handle->query_stmt) && handle->driver) {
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

    GC_ADDREF(pdo);
    ZVAL_NULL(result);
    if (method->drivers_name) {
        lanepool_pdo_call_drivers(pdo, method->drivers_name, method->drivers_arguments, result);
    } else if (own->def_stmt_ce != lanepool_pdo.statement) {
        call_with_statement_class(own, pdo, method->name, result, count, arguments);
    } else {
        lanepool_pdo_call(pdo, method->name, result, count, arguments);
    }
    bool failed = take_error(session, pdo, !method->keeps_last_error);
    OBJ_RELEASE(pdo);
    lanepool_session_end_call(session, binding, failed ? &session->error_info : NULL);
    if (Z_ISUNDEF_P(result)) {
        ZVAL_NULL(result);
    }
    return !failed && !EG(exception);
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

/* Makes what SQL can ask about the last insert this task's own, or on PostgreSQL an error. */
static void claim_last_id(lanepool_connection *connection, const lanepool_session *caller,
                          uint32_t flags)
{
    char sql[64];

    if (connection->dialect == LP_DIALECT_SQLITE) {
        lanepool_pdo_set_last_id(connection->handle, connection->native, caller->last_real_id);
    } else if (connection->dialect == LP_DIALECT_POSTGRES) {
        connection->has_foreign_ids = connection->has_foreign_ids &&
                                      !lanepool_connection_try(connection, "DISCARD SEQUENCES");
    } else if (flags & LP_SQL_READS_LAST_ID) {
        snprintf(sql, sizeof sql, "DO LAST_INSERT_ID(" ZEND_ULONG_FMT ")", caller->last_real_id);
        lanepool_connection_try(connection, sql);
    }
}

void lanepool_before_sql(lanepool_session *session, lanepool_session *caller, uint32_t flags)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    if (!connection) {
        return;
    }
    /* Its own connection's lastval() is no longer its last insert's, nor this one's its owner's. */
    if (caller != session) {
        caller->token = 0;
        caller->is_pinned_by_insert = false;
        connection->has_foreign_ids = true;
        if (caller->slot) {
            lanepool_session_connection(caller)->has_foreign_ids = true;
        }
    }
    /* Beforehand, since a text with several statements may fail half-way. */
    connection->is_changed |= (flags & LP_SQL_SESSION) != 0;
    connection->marks += (flags & LP_SQL_SESSION) != 0;
    connection->is_unresettable |= (flags & LP_SQL_STICKY) != 0;
    if (flags & (LP_SQL_INSERT | LP_SQL_READS_LAST_ID)) {
        claim_last_id(connection, caller, flags);
    }
    connection->has_foreign_ids |= caller != session;
}

void lanepool_forgive_typo(lanepool_session *session, const zend_string *sql, uint32_t flags,
                           const zval *error_info)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    if (connection && connection->marks && (flags & LP_SQL_SESSION) &&
        lanepool_pdo_never_ran(connection->dialect, sql, error_info) && --connection->marks == 0) {
        connection->is_changed = false;
        connection->is_unresettable = false;
    }
}

void lanepool_after_sql(lanepool_session *session, lanepool_session *caller, uint32_t flags,
                        bool succeeded)
{
    const lanepool_connection *connection = lanepool_session_connection(session);
    bool inserted = succeeded && (flags & LP_SQL_INSERT);

    if (!connection) {
        return;
    }
    if (connection->dialect == LP_DIALECT_POSTGRES) {
        session->is_pinned_by_insert = inserted && caller == session;
    } else if (inserted || (succeeded && connection->dialect == LP_DIALECT_MYSQL)) {
        if (caller->last_id) {
            zend_string_release(caller->last_id);
        }
        caller->last_id = connection->handle->methods->last_id(connection->handle, NULL);
        zend_ulong id = caller->last_id ? ZEND_STRTOUL(ZSTR_VAL(caller->last_id), NULL, 10) : 0;
        caller->last_real_id = id ? id : caller->last_real_id;
    }
}
