#include "pdo/session/reads.h"

#include "pdo/connection/suspension.h"
#include "pdo/session/calls.h"

static lanepool_tracked *tracked_of(const pdo_stmt_t *inner)
{
    return (lanepool_tracked *)inner->std.handlers;
}

static bool is_connection_busy(const lanepool_tracked *statement)
{
    return lanepool_tracked_is_bound(statement) &&
           lanepool_connection_is_busy(lanepool_session_connection(statement->session));
}

/* Throws if so. */
static bool refuses(const lanepool_tracked *statement, bool uses_connection)
{
    const bool is_refused = (uses_connection || statement->calls) && is_connection_busy(statement);

    if (is_refused) {
        lanepool_refuse_busy();
    }
    return is_refused;
}

/* These surround a read that reaches the connection, and so may break it, suspend the task or run a
 * SQLite function. Whatever that does, the connection stays until the second has been called. */
static uint64_t begin_read(lanepool_tracked *statement)
{
    statement->calls++;
    statement->session->references++;
    return lanepool_session_begin_call(statement->session);
}

static void end_read(lanepool_tracked *statement, uint64_t binding)
{
    statement->calls--;
    lanepool_session_end_call(statement->session, binding, NULL);
    lanepool_session_leave(statement->session);
}

static int fetch(pdo_stmt_t *inner, enum pdo_fetch_orientation way, zend_long offset)
{
    lanepool_tracked *statement = tracked_of(inner);
    const bool is_call = !statement->rows.is_buffered && lanepool_tracked_is_bound(statement);

    if (refuses(statement, is_call)) {
        return 0;
    }
    const uint64_t binding = is_call ? begin_read(statement) : 0;
    const int found = statement->original_methods->fetcher(inner, way, offset);

    statement->rows.has_current = found;
    statement->rows.has_more = found || statement->is_cursor;
    if (is_call) {
        end_read(statement, binding);
    }
    /* fetchAll() would go on after the task has been interrupted. */
    return found && !(is_call && EG(exception));
}

/* PostgreSQL opens a large object on the connection. */
static int get_column(pdo_stmt_t *inner, int column, zval *result, enum pdo_param_type *wanted)
{
    const lanepool_tracked *statement = tracked_of(inner);
    const bool may_open = wanted && *wanted == PDO_PARAM_LOB &&
                          statement->session->pooled->dialect == LP_DIALECT_POSTGRES;

    return !refuses(statement, may_open) &&
           statement->original_methods->get_col(inner, column, result, wanted);
}

static int next_rowset(pdo_stmt_t *inner)
{
    lanepool_tracked *statement = tracked_of(inner);
    const int found = statement->original_methods->next_rowset(inner);

    lanepool_tracked_note_result(statement, found);
    return found;
}

void lanepool_reads_wrap(lanepool_tracked *statement)
{
    statement->methods.fetcher = fetch;
    statement->methods.next_rowset = statement->methods.next_rowset ? next_rowset : NULL;
    if (lanepool_session_connection(statement->session)->suspension.pooled) {
        statement->methods.get_col = get_column;
    }
}

/* Calls a method of PDOStatement. If it uses the connection, the whole of it is one call. */
static void call(lanepool_tracked *statement, bool uses_connection, zif_handler original,
                 INTERNAL_FUNCTION_PARAMETERS)
{
    if (refuses(statement, uses_connection)) {
        return;
    }
    const bool is_call = uses_connection && lanepool_tracked_is_bound(statement);
    const uint64_t binding = is_call ? begin_read(statement) : 0;

    original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (is_call) {
        end_read(statement, binding);
    }
}

static void call_locally(lanepool_tracked *statement, zif_handler original,
                         INTERNAL_FUNCTION_PARAMETERS)
{
    call(statement, false, original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* pdo_pgsql looks up the names of types and tables. */
static void get_meta(lanepool_tracked *statement, zif_handler original,
                     INTERNAL_FUNCTION_PARAMETERS)
{
    call(statement, statement->session->pooled->dialect == LP_DIALECT_POSTGRES, original,
         INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* Ends a result that needs no server, if the connection is busy. pdo_mysql would take the further
 * results of the running call for this statement's. */
static bool ends_without_driver(lanepool_tracked *statement)
{
    if (!statement->rows.is_buffered || statement->rows.has_next_rowset || statement->calls ||
        !is_connection_busy(statement)) {
        return false;
    }
    statement->inner->executed = false;
    return true;
}

static void close_cursor(lanepool_tracked *statement, zif_handler original,
                         INTERNAL_FUNCTION_PARAMETERS)
{
    if (ends_without_driver(statement)) {
        RETURN_TRUE;
    }
    call(statement, true, original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static void go_to_next_rowset(lanepool_tracked *statement, zif_handler original,
                              INTERNAL_FUNCTION_PARAMETERS)
{
    const bool has_rowsets = statement->methods.next_rowset != NULL;

    if (has_rowsets && ends_without_driver(statement)) {
        RETURN_FALSE;
    }
    call(statement, has_rowsets, original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* Each method that changes a statement, but for execute(), with what serves it. */
#define METHODS(X)                                                                                 \
    X(bindcolumn, call_locally)                                                                    \
    X(bindparam, call_locally)                                                                     \
    X(bindvalue, call_locally)                                                                     \
    X(fetch, call_locally)                                                                         \
    X(fetchall, call_locally)                                                                      \
    X(fetchcolumn, call_locally)                                                                   \
    X(fetchobject, call_locally)                                                                   \
    X(setattribute, call_locally)                                                                  \
    X(setfetchmode, call_locally)                                                                  \
    X(getcolumnmeta, get_meta)                                                                     \
    X(closecursor, close_cursor)                                                                   \
    X(nextrowset, go_to_next_rowset)

#define DEFINE_WRAPPER(name, serve)                                                                \
    static zif_handler original_##name;                                                            \
    static ZEND_NAMED_FUNCTION(wrapped_##name)                                                     \
    {                                                                                              \
        lanepool_tracked *statement = lanepool_tracked_of(Z_OBJ_P(ZEND_THIS));                     \
                                                                                                   \
        if (statement) {                                                                           \
            serve(statement, original_##name, INTERNAL_FUNCTION_PARAM_PASSTHRU);                   \
        } else {                                                                                   \
            original_##name(INTERNAL_FUNCTION_PARAM_PASSTHRU);                                     \
        }                                                                                          \
    }

METHODS(DEFINE_WRAPPER)

static zend_object_iterator *(*original_get_iterator)(zend_class_entry *, zval *, int);

static zend_object_iterator *get_iterator(zend_class_entry *type, zval *object, int by_reference)
{
    const lanepool_tracked *statement = lanepool_tracked_of(Z_OBJ_P(object));

    return statement && refuses(statement, false)
               ? NULL
               : original_get_iterator(type, object, by_reference);
}

void lanepool_reads_register(void)
{
    original_get_iterator = lanepool_pdo.statement->get_iterator;
    lanepool_pdo.statement->get_iterator = get_iterator;
#define WRAP(name, serve) original_##name = lanepool_wrap_statement_method(#name, wrapped_##name);
    METHODS(WRAP)
}
