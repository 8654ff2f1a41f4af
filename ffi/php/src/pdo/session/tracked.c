#include "pdo/session/tracked.h"

#include "pdo/connection/suspension.h"
#include "pdo/session/orphans.h"

/* The object has its own handlers again by now, so the record is found by the methods. */
static int leave_orphan(pdo_stmt_t *inner)
{
    const lanepool_tracked *statement =
        (const lanepool_tracked *)((const char *)inner->methods -
                                   offsetof(lanepool_tracked, methods));

    lanepool_orphans_add(&statement->session->orphans, inner, statement->original_methods);
    return 1;
}

void lanepool_tracked_free(zend_object *object)
{
    lanepool_tracked *statement = (lanepool_tracked *)object->handlers;

    /* As the request ends, a suspended call never goes on. */
    if (EG(active) && lanepool_tracked_is_bound(statement) && statement->inner->dbh->driver &&
        lanepool_connection_is_busy(lanepool_session_connection(statement->session))) {
        statement->methods.dtor = leave_orphan;
    }
    lanepool_unlink(&statement->link);
    lanepool_unlink(&statement->broken_link);
    zend_fiber_switch_block();
    object->handlers = statement->original_handlers;
    object->handlers->free_obj(object);
    lanepool_session_leave(statement->session);
    zend_fiber_switch_unblock();
    OBJ_RELEASE(statement->pooled);
    efree(statement);
}

void lanepool_tracked_note_result(lanepool_tracked *statement, bool succeeded)
{
    const lanepool_connection *connection = lanepool_session_connection(statement->session);
    lanepool_rows *rows = &statement->rows;

    *rows = (lanepool_rows){.has_more = succeeded && statement->inner->column_count > 0};
    if (!lanepool_tracked_is_bound(statement)) {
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

zif_handler lanepool_wrap_statement_method(const char *lowercase_name, zif_handler wrapper)
{
    zend_function *method = zend_hash_str_find_ptr(&lanepool_pdo.statement->function_table,
                                                   lowercase_name, strlen(lowercase_name));
    const zif_handler original = method->internal_function.handler;

    method->internal_function.handler = wrapper;
    return original;
}
