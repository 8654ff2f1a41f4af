#include "pdo/session/statement.h"

#include "driver/exception_guard.h"
#include "pdo/errors.h"
#include "pdo/session/attributes.h"
#include "pdo/session/calls.h"
#include "pdo/session/detached_statement.h"
#include "support/quiet.h"

typedef struct tracked {
    zend_object_handlers handlers;
    const zend_object_handlers *original_handlers;
    struct pdo_stmt_methods methods;
    const struct pdo_stmt_methods *original_methods;

    lanepool_link link;        /* in its session's list, while that has the connection */
    lanepool_link broken_link; /* in its pooled PDO's list, once the connection has broken */
    pdo_stmt_t *inner;
    zend_object *pooled; /* a reference */
    lanepool_session *session;
    uint32_t flags;
    bool is_cursor;
    lanepool_rows rows;
} tracked;

static zif_handler original_execute;

static tracked *tracked_of(const pdo_stmt_t *inner)
{
    return (tracked *)inner->std.handlers;
}

static bool is_bound(const tracked *statement)
{
    return !lanepool_list_is_empty(&statement->link);
}

static void statement_free(zend_object *object)
{
    tracked *statement = (tracked *)object->handlers;

    lanepool_unlink(&statement->link);
    lanepool_unlink(&statement->broken_link);
    object->handlers = statement->original_handlers;
    object->handlers->free_obj(object);
    zend_fiber_switch_block();
    lanepool_session_leave(statement->session);
    zend_fiber_switch_unblock();
    OBJ_RELEASE(statement->pooled);
    efree(statement);
}

/* Follows an execution, or the move to its next result. */
static void note_result(tracked *statement, bool succeeded)
{
    const lanepool_connection *connection = lanepool_session_connection(statement->session);
    lanepool_rows *rows = &statement->rows;

    *rows = (lanepool_rows){.has_more = succeeded && statement->inner->column_count > 0};
    if (!is_bound(statement)) {
        return;
    }
    if (connection->dialect == LP_DIALECT_MYSQL) {
        const lanepool_reply reply = lanepool_connection_reply(connection);

        rows->is_buffered = !reply.is_streaming;
        rows->has_next_rowset = reply.has_more;
    } else if (connection->dialect == LP_DIALECT_POSTGRES) {
        rows->is_buffered =
            !statement->is_cursor && lanepool_connection_state(connection) != LANEPOOL_PDO_BUSY;
    }
}

/* These surround a read that reaches the connection, and so may break it or run a SQLite function.
 * Whatever that does, the connection stays until the second has been called. */
static uint64_t begin_read(const tracked *statement)
{
    statement->session->references++;
    return lanepool_session_begin_call(statement->session);
}

static void end_read(const tracked *statement, uint64_t binding)
{
    lanepool_session_end_call(statement->session, binding, NULL);
    lanepool_session_leave(statement->session);
}

static int fetch(pdo_stmt_t *inner, enum pdo_fetch_orientation way, zend_long offset)
{
    tracked *statement = tracked_of(inner);
    const bool is_call = !statement->rows.is_buffered && is_bound(statement);
    const uint64_t binding = is_call ? begin_read(statement) : 0;
    const int found = statement->original_methods->fetcher(inner, way, offset);

    statement->rows.has_current = found;
    statement->rows.has_more = found || statement->is_cursor;
    if (is_call) {
        end_read(statement, binding);
    }
    return found;
}

static int next_rowset(pdo_stmt_t *inner)
{
    tracked *statement = tracked_of(inner);
    const int found = statement->original_methods->next_rowset(inner);

    note_result(statement, found);
    return found;
}

void lanepool_statement_track(lanepool_session *session, zend_object *object, uint32_t flags,
                              bool is_cursor)
{
    pdo_stmt_t *inner = php_pdo_stmt_fetch_object(object);

    if (object->handlers->free_obj == statement_free) {
        tracked_of(inner)->is_cursor = is_cursor;
        tracked_of(inner)->rows.is_buffered &= !is_cursor;
        return;
    }
    if (!session->slot || lanepool_session_connection(session)->handle != inner->dbh) {
        return;
    }
    tracked *statement = emalloc(sizeof *statement);
    *statement = (tracked){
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
    statement->handlers.free_obj = statement_free;
    statement->methods.fetcher = fetch;
    statement->methods.next_rowset = inner->methods->next_rowset ? next_rowset : NULL;
    object->handlers = &statement->handlers;
    inner->methods = &statement->methods;
    GC_ADDREF(statement->pooled);
    session->references++;
    lanepool_link_before(&session->statements, &statement->link);
    lanepool_list_init(&statement->broken_link);
    note_result(statement, inner->executed);
}

static tracked *first_statement(const lanepool_session *session)
{
    return (tracked *)((char *)session->statements.next - offsetof(tracked, link));
}

void lanepool_statements_note_break(lanepool_session *session)
{
    while (!lanepool_list_is_empty(&session->statements)) {
        tracked *statement = first_statement(session);

        lanepool_unlink(&statement->link);
        lanepool_link_before(&session->pooled->broken_statements, &statement->broken_link);
    }
}

void lanepool_broken_statements_update(const lanepool_pooled_pdo *pooled)
{
    const lanepool_link *list = &pooled->broken_statements;

    for (const lanepool_link *it = list->next; it != list; it = it->next) {
        const tracked *statement = (tracked *)((char *)it - offsetof(tracked, broken_link));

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
    zend_fiber_switch_block();
    while (!lanepool_list_is_empty(&session->statements)) {
        tracked *statement = first_statement(session);
        pdo_stmt_t *inner = statement->inner;

        lanepool_unlink(&statement->link);
        /* Reading SQLite's rows may run the script's functions, which may drop the statement. */
        GC_ADDREF(&inner->std);
        inner->methods = statement->original_methods;
        lanepool_statement_detach(inner, session, statement->rows);
        OBJ_RELEASE(&inner->std);
        lanepool_guard_catch(&guard, NULL, NULL);
    }
    zend_fiber_switch_unblock();
    lanepool_quiet_leave(&quiet);
    lanepool_guard_leave(&guard);
    lanepool_session_end_call(session, binding, NULL);
}

static void run(tracked *statement, INTERNAL_FUNCTION_PARAMETERS)
{
    lanepool_session *session = statement->session;
    pdo_stmt_t *inner = statement->inner;
    zval error_info = {0};

    if (!lanepool_session_connect(session, statement->flags) ||
        !lanepool_before_sql(session, inner->query_string, statement->flags)) {
        return;
    }
    const uint64_t binding = lanepool_session_begin_call(session);
    original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    const bool succeeded = Z_TYPE_P(return_value) == IS_TRUE && !EG(exception);
    if (!succeeded) {
        lanepool_pdo_error_info(inner->dbh, inner, &error_info);
    }
    note_result(statement, succeeded);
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
        Z_OBJ_HT_P(ZEND_THIS)->free_obj != statement_free) {
        track_early(Z_OBJ_P(ZEND_THIS));
    }
    if (EXPECTED(Z_OBJ_HT_P(ZEND_THIS)->free_obj != statement_free)) {
        original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        return;
    }
    tracked *statement = tracked_of(Z_PDO_STMT_P(ZEND_THIS));
    lanepool_session *caller = lanepool_session_enter_to_use(statement->session->pooled);
    if (!caller) {
        return;
    }
    if (caller != statement->session) {
        lanepool_refuse_statement();
    } else if (is_bound(statement)) {
        run(statement, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        /* Its connection is dead, and the driver says so. */
        original_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU);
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
