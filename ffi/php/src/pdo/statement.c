/*
 * Statements are PDO's own objects. One that a template made gets a copy of its handlers, by which
 * it is recognised, and which tell when it is freed. PDOStatement::execute() is wrapped for all.
 */
#include "pooled.h"

typedef struct tracked {
    zend_object_handlers handlers;
    const zend_object_handlers *original;
    zend_object *template; /* a reference */
    lanepool_session *session;
    uint64_t binding;
    uint32_t flags;
    bool is_kept; /* its connection outlives the request's objects */
} tracked;

static zif_handler original_execute;

static bool is_bound(const tracked *statement)
{
    return statement->session->slot && statement->session->binding == statement->binding;
}

/* A server frees no statement in a failed transaction, and mysqlnd asks nothing amid unread rows.
 */
static void note_leftovers(const lanepool_session *session, bool was_on_server)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    if (session->slot->inherited) {
        return;
    }
    if (connection->dialect == LP_DIALECT_MYSQL && was_on_server) {
        connection->has_leftovers |=
            lanepool_pdo_state_of(connection->handle, connection->native) == LANEPOOL_PDO_BUSY;
    } else if (session->in_transaction) {
        lanepool_connection_note_leftovers(connection);
    }
}

static void statement_free(zend_object *object)
{
    tracked *statement = (tracked *)object->handlers;
    bool is_native =
        php_pdo_stmt_fetch_object(object)->supports_placeholders != PDO_PLACEHOLDER_NONE;

    object->handlers = statement->original;
    object->handlers->free_obj(object);
    if (is_bound(statement)) {
        statement->session->statements--;
        if (EG(active) || statement->is_kept) {
            note_leftovers(statement->session, is_native);
        }
    }
    zend_fiber_switch_block();
    lanepool_session_leave(statement->session);
    zend_fiber_switch_unblock();
    OBJ_RELEASE(statement->template);
    efree(statement);
}

void lanepool_statement_track(lanepool_session *session, zend_object *object, uint32_t flags)
{
    if (!session->slot || object->handlers->free_obj == statement_free) {
        return;
    }
    tracked *statement = emalloc(sizeof *statement);
    statement->handlers = *object->handlers;
    statement->handlers.free_obj = statement_free;
    statement->original = object->handlers;
    statement->template = session->template->object;
    statement->session = session;
    statement->binding = session->binding;
    statement->flags = flags;
    statement->is_kept = session->template->driver->is_kept;
    object->handlers = &statement->handlers;
    GC_ADDREF(statement->template);
    session->references++;
    session->statements++;
    lanepool_session_connection(session)->has_statements = true;
}

static bool run(const tracked *statement, INTERNAL_FUNCTION_PARAMETERS)
{
    pdo_stmt_t *inner = Z_PDO_STMT_P(ZEND_THIS);
    uint64_t binding = lanepool_session_begin_call(statement->session);
    zval error_info = {0};

    original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    bool succeeded = Z_TYPE_P(return_value) == IS_TRUE && !EG(exception);
    if (!succeeded) {
        lanepool_pdo_error_info(inner->dbh, inner, &error_info);
    }
    lanepool_session_end_call(statement->session, binding, succeeded ? NULL : &error_info);
    zval_ptr_dtor(&error_info);
    return succeeded;
}

static void forgive_typo(const tracked *statement, pdo_stmt_t *inner)
{
    zval error_info;

    if (is_bound(statement) && (statement->flags & LP_SQL_SESSION)) {
        lanepool_pdo_error_info(inner->dbh, inner, &error_info);
        lanepool_forgive_typo(statement->session, inner->query_string, statement->flags,
                              &error_info);
        zval_ptr_dtor(&error_info);
    }
}

static void run_as_setup(const tracked *statement, INTERNAL_FUNCTION_PARAMETERS)
{
    pdo_stmt_t *inner = Z_PDO_STMT_P(ZEND_THIS);
    lanepool_session *session = statement->session;
    bool has_had = false;
    zval sql;

    if (!lanepool_setup_connect(session, inner->query_string, statement->flags, &has_had)) {
        return;
    }
    /* Choosing a connection for this set-up may have cost the statement its own. */
    if (has_had || (!is_bound(statement) && !(statement->flags & LP_SQL_PLACEHOLDERS))) {
        ZVAL_STR(&sql, inner->query_string);
        lanepool_session_exec(session, &sql, return_value);
        RETURN_BOOL(Z_TYPE_P(return_value) == IS_LONG);
    }
    if (run(statement, INTERNAL_FUNCTION_PARAM_PASSTHRU)) {
        /* With the values in place of any placeholders. */
        bool is_expanded = (statement->flags & LP_SQL_PLACEHOLDERS) && inner->active_query_string;
        ZVAL_STR_COPY(&sql, is_expanded ? inner->active_query_string : inner->query_string);
        lanepool_setup_add(session, &sql);
    } else {
        lanepool_before_sql(session, session, LP_SQL_SESSION);
        forgive_typo(statement, inner);
    }
}

static bool has_state(const lanepool_session *session)
{
    return session->in_transaction || !Z_ISUNDEF(session->lost) ||
           (session->slot && lanepool_session_connection(session)->is_changed);
}

static void refuse_other_task(void)
{
    lanepool_pdo_throw("25000", "The statement was prepared by another task, and one of the two "
                                "has a transaction or session state: prepare it in this task");
}

/* It runs on its own connection, and so would be outside the caller's transaction, or inside
 * another's. */
static bool may_run_for(const tracked *statement, const lanepool_session *caller)
{
    const lanepool_session *owner = statement->session;

    if (caller != owner &&
        (has_state(caller) || has_state(owner) || (statement->flags & LP_SQL_SESSION))) {
        refuse_other_task();
        return false;
    }
    return true;
}

/* A transaction that another task began here would hold the owner's work, and not the caller's. */
static void undo_transaction(lanepool_session *owner)
{
    if (!lanepool_connection_roll_back(lanepool_session_connection(owner))) {
        lanepool_session_drop(owner);
    }
    owner->in_transaction = false;
    if (!EG(exception)) {
        refuse_other_task();
    }
}

static void run_for(const tracked *statement, lanepool_session *caller,
                    INTERNAL_FUNCTION_PARAMETERS)
{
    /* Its connection is dead, and the driver says so. */
    if (!is_bound(statement) || statement->session->slot->inherited) {
        original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else if (may_run_for(statement, caller)) {
        lanepool_before_sql(statement->session, caller, statement->flags);
        bool succeeded = run(statement, INTERNAL_FUNCTION_PARAM_PASSTHRU);
        lanepool_after_sql(statement->session, caller, statement->flags, succeeded);
        if (!succeeded) {
            forgive_typo(statement, Z_PDO_STMT_P(ZEND_THIS));
        }
        if (caller != statement->session && is_bound(statement) &&
            statement->session->in_transaction) {
            undo_transaction(statement->session);
        }
    }
}

/* A subclass's constructor may execute it before prepare() has returned. */
static void track_early(zend_object *object)
{
    const pdo_stmt_t *inner = php_pdo_stmt_fetch_object(object);
    const lanepool_task *task = lanepool_task_if_begun();

    if (!task) {
        return;
    }
    for (lanepool_link *it = task->members.next; it != &task->members; it = it->next) {
        lanepool_session *session = (lanepool_session *)it;

        if (session->slot && lanepool_session_connection(session)->handle == inner->dbh) {
            lanepool_statement_track(session, object,
                                     lp_sql_scan(session->template->dialect,
                                                 ZSTR_VAL(inner->query_string),
                                                 ZSTR_LEN(inner->query_string)));
        }
    }
}

static ZEND_NAMED_FUNCTION(execute)
{
    if (UNEXPECTED(Z_OBJCE_P(ZEND_THIS) != lanepool_pdo.statement) &&
        Z_OBJ_HT_P(ZEND_THIS)->free_obj != statement_free) {
        track_early(Z_OBJ_P(ZEND_THIS));
    }
    const zend_object_handlers *handlers = Z_OBJ_HT_P(ZEND_THIS);

    if (EXPECTED(handlers->free_obj != statement_free)) {
        original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        return;
    }
    const tracked *statement = (const tracked *)handlers;
    lanepool_session *session = statement->session;
    lanepool_session *caller = lanepool_session_enter(session->template);
    if (!caller) {
        return;
    }
    if (lanepool_is_setup(caller, statement->flags) && caller == session) {
        run_as_setup(statement, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else if (!is_bound(statement) || session->slot->inherited ||
               lanepool_session_connect(session, true)) {
        run_for(statement, caller, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    }
    lanepool_session_leave(caller);
}

void lanepool_statements_register(void)
{
    zend_function *method =
        zend_hash_str_find_ptr(&lanepool_pdo.statement->function_table, ZEND_STRL("execute"));

    original_execute = method->internal_function.handler;
    method->internal_function.handler = execute;
}
