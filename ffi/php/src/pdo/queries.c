/* Lanepool\PDO's methods that take SQL. */
#include "pooled.h"

#define ARGUMENTS ZEND_NUM_ARGS(), ZEND_CALL_ARG(execute_data, 1)

static uint32_t scan(const lanepool_session *session, const zval *sql)
{
    return lp_sql_scan(session->template->dialect, Z_STRVAL_P(sql), Z_STRLEN_P(sql));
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
static void run_sql(lanepool_session *session, const lanepool_method *method, uint32_t flags,
                    zval *result, uint32_t count, zval *arguments)
{
    bool is_setup = lanepool_is_setup(session, flags);
    bool succeeded = false;
    zval sql;

    if (!end_lost_by_sql(session, flags) || !lanepool_session_connect(session, true)) {
        return;
    }
    lanepool_before_sql(session, session, is_setup ? 0 : flags);
    /* exec() reads the replies to several statements, and keeps the last. */
    if (session->template->shares && session->slot && count && Z_TYPE(arguments[0]) == IS_STRING &&
        memchr(Z_STRVAL(arguments[0]), ';', Z_STRLEN(arguments[0]))) {
        lanepool_connection_note_warnings(lanepool_session_connection(session), true);
    }
    succeeded = lanepool_session_forward(session, method, result, count, arguments);
    lanepool_after_sql(session, session, flags, succeeded);
    if (flags & LP_SQL_ENDS_TRANSACTION) {
        lanepool_end_lost_transaction(session);
    }
    if (is_setup && succeeded) {
        ZVAL_COPY(&sql, &arguments[0]);
        lanepool_setup_add(session, &sql);
    } else if (is_setup) {
        lanepool_before_sql(session, session, LP_SQL_SESSION);
    }
    if (!succeeded && (flags & LP_SQL_SESSION)) {
        lanepool_forgive_typo(session, Z_STR(arguments[0]), flags, &session->error_info);
    }
}

/* Says whether this is a set-up statement that the connection has had, which is then recorded. */
static bool skips(lanepool_session *session, const zval *sql, uint32_t flags)
{
    bool has_had = false;
    zval entry;

    if (lanepool_is_setup(session, flags) &&
        lanepool_setup_connect(session, Z_STR_P(sql), flags, &has_had) && has_had) {
        ZVAL_COPY(&entry, sql);
        lanepool_setup_add(session, &entry);
        lanepool_clear_error(session);
    }
    return has_had;
}

void lanepool_session_exec(lanepool_session *session, zval *sql, zval *result)
{
    static const lanepool_method method = {.name = "exec"};
    uint32_t flags = scan(session, sql);

    if (skips(session, sql, flags)) {
        ZVAL_LONG(result, 0);
    } else if (!EG(exception)) {
        run_sql(session, &method, flags, result, 1, sql);
    }
}

ZEND_METHOD(Lanepool_PDO, exec)
{
    zend_string *sql;

    ZEND_PARSE_PARAMETERS_START(1, 1)
        Z_PARAM_STR(sql)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (session) {
        lanepool_session_exec(session, ZEND_CALL_ARG(execute_data, 1), return_value);
        lanepool_session_leave(session);
    }
}

/* MySQL prepares on the server at once. A set-up statement must not reach it twice, and must show
 * its values for the replay. */
static void prepare(lanepool_session *session, bool is_setup, zval *result, uint32_t count,
                    zval *arguments)
{
    static const lanepool_method method = {.name = "prepare"};
    zend_object *pdo = lanepool_session_pdo(session);
    pdo_dbh_t *handle = php_pdo_dbh_fetch_inner(pdo);
    bool emulates = is_setup && session->template->dialect == LP_DIALECT_MYSQL && session->slot;
    zval before;
    zval on;

    GC_ADDREF(pdo);
    if (emulates) {
        ZVAL_TRUE(&on);
        handle->methods->get_attribute(handle, PDO_ATTR_EMULATE_PREPARES, &before);
        handle->methods->set_attribute(handle, PDO_ATTR_EMULATE_PREPARES, &on);
    }
    lanepool_session_forward(session, &method, result, count, arguments);
    if (emulates && handle->driver) {
        handle->methods->set_attribute(handle, PDO_ATTR_EMULATE_PREPARES, &before);
    }
    OBJ_RELEASE(pdo);
}

static void track(lanepool_session *session, const zval *statement, uint32_t flags)
{
    if (Z_TYPE_P(statement) == IS_OBJECT) {
        lanepool_statement_track(session, Z_OBJ_P(statement), flags);
    }
}

ZEND_METHOD(Lanepool_PDO, prepare)
{
    zend_string *sql;
    HashTable *options;
    bool has_had;

    ZEND_PARSE_PARAMETERS_START(1, 2)
        Z_PARAM_STR(sql)
        Z_PARAM_OPTIONAL
        Z_PARAM_ARRAY_HT(options)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    uint32_t flags = scan(session, ZEND_CALL_ARG(execute_data, 1));
    bool is_setup = lanepool_is_setup(session, flags);
    if (is_setup ? lanepool_setup_connect(session, sql, flags, &has_had)
                 : lanepool_session_connect(session, true)) {
        prepare(session, is_setup, return_value, ARGUMENTS);
        track(session, return_value, flags);
    }
    lanepool_session_leave(session);
}

ZEND_METHOD(Lanepool_PDO, query)
{
    static const lanepool_method method = {.name = "query"};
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

    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    zval *text = ZEND_CALL_ARG(execute_data, 1);
    uint32_t flags = scan(session, text);
    if (skips(session, text, flags)) {
        prepare(session, true, return_value, 1, text);
    } else if (!EG(exception)) {
        run_sql(session, &method, flags, return_value, ARGUMENTS);
    }
    track(session, return_value, flags);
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

    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    /* Escaping depends on the character set, so no other template's set-up may show. */
    if (lanepool_session_connect(session, true)) {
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

    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    if (session->template->dialect == LP_DIALECT_POSTGRES) {
        run_sql(session, &method, LP_SQL_READS_LAST_ID, return_value, ARGUMENTS);
    } else {
        lanepool_clear_error(session);
        RETVAL_STR_COPY(session->last_id ? session->last_id : ZSTR_CHAR('0'));
    }
    lanepool_session_leave(session);
}
