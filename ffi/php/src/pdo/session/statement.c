#include "pdo/session/statement.h"

#include "driver/exception_guard.h"
#include "pdo/connection/suspension.h"
#include "pdo/errors.h"
#include "pdo/session/attributes.h"
#include "pdo/session/calls.h"
#include "pdo/session/detached_statement.h"
#include "pdo/session/reads.h"
#include "pdo/session/tracked.h"
#include "support/quiet.h"

static zif_handler original_execute;

/* pdo_pgsql points into the bound variables before it waits for a long text to be prepared. This
 * keeps their strings, in case another task assigns to them meanwhile. */
static int execute_keeping_values(pdo_stmt_t *inner)
{
    const lanepool_tracked *statement = lanepool_tracked_of(&inner->std);
    struct pdo_bound_param_data *parameter;
    zval values;

    if (!inner->bound_params || !LANEPOOL_G(loop).may_exist) {
        return statement->original_methods->executer(inner);
    }
    array_init(&values);
    ZEND_HASH_FOREACH_PTR(inner->bound_params, parameter)
    {
        if (Z_ISREF(parameter->parameter) &&
            Z_TYPE_P(Z_REFVAL(parameter->parameter)) == IS_STRING) {
            add_next_index_str(&values, zend_string_copy(Z_STR_P(Z_REFVAL(parameter->parameter))));
        }
    }
    ZEND_HASH_FOREACH_END();
    const int succeeded = statement->original_methods->executer(inner);
    zval_ptr_dtor(&values);
    return succeeded;
}

void lanepool_statement_track(lanepool_session *session, zend_object *object, uint32_t flags,
                              bool is_cursor)
{
    pdo_stmt_t *inner = php_pdo_stmt_fetch_object(object);
    lanepool_tracked *statement = lanepool_tracked_of(object);

    if (statement) {
        statement->is_cursor = is_cursor;
        statement->rows.is_buffered &= !is_cursor;
        return;
    }
    if (!session->slot || lanepool_session_connection(session)->handle != inner->dbh) {
        return;
    }
    statement = emalloc(sizeof *statement);
    *statement = (lanepool_tracked){
        .handlers = *object->handlers,
        .original_handlers = object->handlers,
        .methods = *inner->methods,
        .original_methods = inner->methods,
        .inner = inner,
        .pooled = session->pooled->object,
        .session = session,
        .flags = flags,
        .is_cursor = is_cursor,
    };
    statement->handlers.free_obj = lanepool_tracked_free;
    if (session->pooled->dialect == LP_DIALECT_POSTGRES) {
        statement->methods.executer = execute_keeping_values;
    }
    lanepool_reads_wrap(statement);
    object->handlers = &statement->handlers;
    inner->methods = &statement->methods;
    GC_ADDREF(statement->pooled);
    session->references++;
    lanepool_link_before(&session->statements, &statement->link);
    lanepool_list_init(&statement->broken_link);
    lanepool_tracked_note_result(statement, inner->executed);
}

static lanepool_tracked *first_statement(const lanepool_session *session)
{
    return (lanepool_tracked *)((char *)session->statements.next -
                                offsetof(lanepool_tracked, link));
}

void lanepool_statements_note_break(lanepool_session *session)
{
    while (!lanepool_list_is_empty(&session->statements)) {
        lanepool_tracked *statement = first_statement(session);

        lanepool_unlink(&statement->link);
        lanepool_link_before(&session->pooled->broken_statements, &statement->broken_link);
    }
}

void lanepool_broken_statements_update(const lanepool_pooled_pdo *pooled)
{
    const lanepool_link *list = &pooled->broken_statements;

    for (const lanepool_link *it = list->next; it != list; it = it->next) {
        const lanepool_tracked *statement =
            (lanepool_tracked *)((char *)it - offsetof(lanepool_tracked, broken_link));

        /* In a fork child the handle has no driver. */
        if (statement->inner->dbh->driver) {
            lanepool_attributes_apply_to_dead(pooled, statement->inner->dbh);
        }
    }
}

void lanepool_statements_detach(lanepool_session *session)
{
    lanepool_exception_guard guard;
    lanepool_quiet quiet;

    if (lanepool_list_is_empty(&session->statements)) {
        return;
    }
    const uint64_t binding = lanepool_session_begin_call(session);
    lanepool_guard_enter(&guard);
    lanepool_quiet_enter(&quiet);
    while (!lanepool_list_is_empty(&session->statements)) {
        lanepool_tracked *statement = first_statement(session);
        pdo_stmt_t *inner = statement->inner;

        lanepool_unlink(&statement->link);
        /* Reading SQLite's rows may run the script's functions, which may drop the statement. */
        GC_ADDREF(&inner->std);
        inner->methods = statement->original_methods;
        lanepool_statement_detach(inner, session, statement->rows);
        OBJ_RELEASE(&inner->std);
        lanepool_guard_catch(&guard, NULL, NULL);
    }
    lanepool_quiet_leave(&quiet);
    lanepool_guard_leave(&guard);
    lanepool_session_end_call(session, binding, NULL);
}

static void run(lanepool_tracked *statement, INTERNAL_FUNCTION_PARAMETERS)
{
    lanepool_session *session = statement->session;
    pdo_stmt_t *inner = statement->inner;
    zval error_info = {0};

    if (!lanepool_session_connect(session, statement->flags) ||
        !lanepool_before_sql(session, inner->query_string, statement->flags)) {
        return;
    }
    const uint64_t binding = lanepool_session_begin_call(session);
    statement->calls++;
    original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    statement->calls--;
    const bool succeeded = Z_TYPE_P(return_value) == IS_TRUE && !EG(exception);
    if (!succeeded) {
        lanepool_pdo_error_info(inner->dbh, inner, &error_info);
    }
    lanepool_tracked_note_result(statement, succeeded);
    lanepool_session_end_call(session, binding, succeeded ? NULL : &error_info);
    lanepool_after_sql(session, inner->query_string, statement->flags,
                       succeeded ? NULL : &error_info);
    zval_ptr_dtor(&error_info);
}

/* A subclass's constructor may execute it before prepare() has returned. */
static void track_early(zend_object *object)
{
    const pdo_stmt_t *inner = php_pdo_stmt_fetch_object(object);
    lanepool_session *session = lanepool_session_of(lanepool_task_if_begun(), NULL, inner->dbh);

    if (session) {
        const zend_string *sql = inner->query_string;

        lanepool_statement_track(
            session, object, lp_sql_scan(session->pooled->dialect, ZSTR_VAL(sql), ZSTR_LEN(sql)),
            false);
    }
}

static ZEND_NAMED_FUNCTION(execute)
{
    if (UNEXPECTED(Z_OBJCE_P(ZEND_THIS) != lanepool_pdo.statement) &&
        !lanepool_tracked_of(Z_OBJ_P(ZEND_THIS))) {
        track_early(Z_OBJ_P(ZEND_THIS));
    }
    lanepool_tracked *statement = lanepool_tracked_of(Z_OBJ_P(ZEND_THIS));
    if (EXPECTED(!statement)) {
        original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        return;
    }
    lanepool_session *caller = lanepool_session_enter_to_use(statement->session->pooled);
    if (!caller) {
        return;
    }
    if (caller != statement->session) {
        lanepool_refuse_statement();
    } else if (lanepool_tracked_is_bound(statement)) {
        run(statement, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        /* Its connection is dead, and the driver says so. */
        original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    }
    lanepool_session_leave(caller);
}

/* pdo_pgsql keeps a pointer to a result that it has freed while it waits for the next. One that
 * query() is still running has no record. */
static void skip_destructor_if_running(pdo_stmt_t *inner)
{
    lanepool_tracked *statement = lanepool_tracked_of(&inner->std);

    if (!statement) {
        inner->methods = NULL;
    } else if (statement->calls) {
        statement->methods.dtor = NULL;
    }
}

void lanepool_statements_abandon_suspended(void)
{
    const zend_objects_store *store = &EG(objects_store);

    if (lanepool_list_is_empty(&LANEPOOL_G(suspensions).waiting)) {
        return;
    }
    for (uint32_t i = 1; i < store->top; i++) {
        zend_object *object = store->object_buckets[i];

        if (IS_OBJ_VALID(object) && instanceof_function(object->ce, lanepool_pdo.statement) &&
            lanepool_is_waiting_for_postgres(php_pdo_stmt_fetch_object(object)->dbh)) {
            skip_destructor_if_running(php_pdo_stmt_fetch_object(object));
        }
    }
    lanepool_suspensions_end_request();
}

void lanepool_statements_register(void)
{
    original_execute = lanepool_wrap_statement_method("execute", execute);
    lanepool_reads_register();
}
