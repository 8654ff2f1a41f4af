/* Lanepool\PDO's methods that take SQL. */
#include "pdo/class/object.h"
#include "pdo/class/transactions.h"
#include "pdo/session/calls.h"
#include "pdo/session/session.h"
#include "pdo/session/statement.h"
#include "support/rules.h"

#define ARGUMENTS ZEND_NUM_ARGS(), ZEND_CALL_ARG(execute_data, 1)

static uint32_t scan(const lanepool_session *session, const zend_string *sql)
{
    return lp_sql_scan(session->pooled->dialect, ZSTR_VAL(sql), ZSTR_LEN(sql));
}

/* SQL's own ROLLBACK and COMMIT end a lost transaction too. False if that throws. */
static bool end_lost_by_sql(lanepool_session *session, uint32_t flags)
{
    if ((flags & LP_SQL_ENDS_TRANSACTION) && lanepool_end_lost_transaction(session) &&
        !(flags & LP_SQL_ROLLBACK)) {
        lanepool_refuse_commit();
    }
    return !EG(exception);
}

/* Forwards a method that runs SQL at once. */
static void run_sql(lanepool_session *session, const char *name, const zend_string *sql,
                    uint32_t flags, zval *result, uint32_t count, zval *arguments)
{
    const lanepool_method method = {.name = name};

    if (end_lost_by_sql(session, flags)) {
        lanepool_session_run(session, &method, sql, flags, result, count, arguments);
    }
    if (flags & LP_SQL_ENDS_TRANSACTION) {
        lanepool_end_lost_transaction(session);
    }
}

ZEND_METHOD(Lanepool_PDO, exec)
{
    zend_string *sql;

    ZEND_PARSE_PARAMETERS_START(1, 1)
        Z_PARAM_STR(sql)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter_to_use(ZEND_THIS);
    if (session) {
        run_sql(session, "exec", sql, scan(session, sql), return_value, ARGUMENTS);
        lanepool_session_leave(session);
    }
}

ZEND_METHOD(Lanepool_PDO, prepare)
{
    static const lanepool_method method = {.name = "prepare"};
    zend_string *sql;
    HashTable *options = NULL;

    ZEND_PARSE_PARAMETERS_START(1, 2)
        Z_PARAM_STR(sql)
        Z_PARAM_OPTIONAL
        Z_PARAM_ARRAY_HT(options)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter_to_use(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    const uint32_t flags = scan(session, sql);
    if (lanepool_session_connect(session, flags)) {
        lanepool_before_prepare(session, flags);
        /* The server keeps the error of a statement that it would not prepare, as a warning. */
        if (!lanepool_session_forward(session, &method, return_value, ARGUMENTS) &&
            !Z_ISUNDEF(session->error_info)) {
            lanepool_after_sql(session, sql, flags, &session->error_info);
        }
    }
    if (Z_TYPE_P(return_value) == IS_OBJECT) {
        zval *cursor = options ? zend_hash_index_find_deref(options, PDO_ATTR_CURSOR) : NULL;

        lanepool_statement_track(session, Z_OBJ_P(return_value), flags,
                                 cursor && zval_get_long(cursor) == PDO_CURSOR_SCROLL);
    }
    lanepool_session_leave(session);
}

ZEND_METHOD(Lanepool_PDO, query)
{
    zend_string *sql;
    zend_long mode;
    bool mode_is_null;
    ZEND_ATTRIBUTE_UNUSED zval *rest;
    ZEND_ATTRIBUTE_UNUSED uint32_t rest_count;

    ZEND_PARSE_PARAMETERS_START(1, -1)
        Z_PARAM_STR(sql)
        Z_PARAM_OPTIONAL
        Z_PARAM_LONG_OR_NULL(mode, mode_is_null)
        Z_PARAM_VARIADIC('*', rest, rest_count)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter_to_use(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    const uint32_t flags = scan(session, sql);
    run_sql(session, "query", sql, flags, return_value, ARGUMENTS);
    if (Z_TYPE_P(return_value) == IS_OBJECT) {
        lanepool_statement_track(session, Z_OBJ_P(return_value), flags, false);
    }
    lanepool_session_leave(session);
}

ZEND_METHOD(Lanepool_PDO, quote)
{
    static const lanepool_method method = {.name = "quote"};
    zend_string *text;
    zend_long type;

    ZEND_PARSE_PARAMETERS_START(1, 2)
        Z_PARAM_STR(text)
        Z_PARAM_OPTIONAL
        Z_PARAM_LONG(type)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter_to_use(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    if (lanepool_session_connect(session, LANEPOOL_READS_RESULTS)) {
        lanepool_session_forward(session, &method, return_value, ARGUMENTS);
    }
    lanepool_session_leave(session);
}

ZEND_METHOD(Lanepool_PDO, lastInsertId)
{
    static const lanepool_method method = {.name = "lastinsertid"};
    zend_string *name;

    ZEND_PARSE_PARAMETERS_START(0, 1)
        Z_PARAM_OPTIONAL
        Z_PARAM_STR_OR_NULL(name)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter_to_use(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    const lp_dialect dialect = session->pooled->dialect;
    const lanepool_results *results = &session->results;
    if (dialect == LP_DIALECT_POSTGRES) {
        lanepool_session_run(session, &method, NULL, LP_SQL_READS_LAST_ID, return_value, ARGUMENTS);
    } else if (results->has_last_id && !(session->slot && results->present) &&
               Z_ISUNDEF(session->lost)) {
        lanepool_clear_error(session);
        RETVAL_STR(zend_u64_to_str(results->last_id));
    } else if (lanepool_session_connect(session, LP_SQL_READS_LAST_ID) &&
               (dialect == LP_DIALECT_MYSQL ||
                lanepool_results_may_be_read(session, NULL, LP_SQL_READS_LAST_ID))) {
        lanepool_session_forward(session, &method, return_value, ARGUMENTS);
    }
    lanepool_session_leave(session);
}
