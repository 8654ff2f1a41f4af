/* The methods of Lanepool\PDO. */
#include "class.h"

#include "pooled.h"

#include <Zend/zend_attributes.h>
#include <Zend/zend_exceptions.h>

#include "../../stubs/pdo_arginfo.h"

lanepool_pdo_classes lanepool_pdo;

#define ARGUMENTS ZEND_NUM_ARGS(), ZEND_CALL_ARG(execute_data, 1)

/* NULL with an exception. Otherwise the caller leaves it. */
static lanepool_session *enter(const zval *object)
{
    lanepool_template *template = lanepool_template_of(Z_OBJ_P(object));

    return template ? lanepool_session_enter(template) : NULL;
}

static void clear_error(lanepool_session *session)
{
    session->has_run = true;
    zval_ptr_dtor(&session->error_info);
    ZVAL_UNDEF(&session->error_info);
}

/* Says whether there was a transaction whose connection was lost. */
static bool end_lost_transaction(lanepool_session *session)
{
    zval lost;

    ZVAL_COPY_VALUE(&lost, &session->lost);
    ZVAL_UNDEF(&session->lost);
    zval_ptr_dtor(&lost);
    return !Z_ISUNDEF(lost);
}

static void refuse_commit(void)
{
    lanepool_pdo_throw("08006", "The transaction was rolled back, as its connection broke");
}

static void construct(zend_object *object, zend_execute_data *execute_data)
{
    zend_string *dsn;
    zend_string *username = NULL;
    zend_string *password = NULL;
    HashTable *options = NULL;

    ZEND_PARSE_PARAMETERS_START(1, 4)
        Z_PARAM_STR(dsn)
        Z_PARAM_OPTIONAL
        Z_PARAM_STR_OR_NULL(username)
        Z_PARAM_STR_OR_NULL(password)
        Z_PARAM_ARRAY_HT_OR_NULL(options)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_template_new(object, dsn, username, password,
                          options ? options : (HashTable *)&zend_empty_array);
}

ZEND_METHOD(Lanepool_PDO, __construct)
{
    construct(Z_OBJ_P(ZEND_THIS), execute_data);
}

ZEND_METHOD(Lanepool_PDO, connect)
{
    object_init_ex(return_value, execute_data->func->common.scope);
    construct(Z_OBJ_P(return_value), execute_data);
}

ZEND_METHOD(Lanepool_PDO, getPool)
{
    ZEND_PARSE_PARAMETERS_NONE();
    const lanepool_template *template = lanepool_template_of(Z_OBJ_P(ZEND_THIS));
    if (template) {
        lanepool_tasks_finish();
        RETURN_OBJ_COPY(template->pool);
    }
}

/* ---- Transactions ---- */

static void control_transaction(lanepool_session *session, const char *name, zval *result)
{
    const lanepool_method method = {.name = name, .keeps_last_error = true};

    lanepool_after_sql(session, session, 0,
                       lanepool_session_forward(session, &method, result, 0, NULL));
}

ZEND_METHOD(Lanepool_PDO, beginTransaction)
{
    ZEND_PARSE_PARAMETERS_NONE();
    lanepool_session *session = enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    lanepool_is_setup(session, 0);
    if (!Z_ISUNDEF(session->lost)) {
        zend_throw_exception(lanepool_pdo.exception, "There is already an active transaction", 0);
    } else if (lanepool_session_connect(session, true)) {
        control_transaction(session, "begintransaction", return_value);
    }
    lanepool_session_leave(session);
}

static void end_transaction(const zval *object, bool commits, zval *return_value)
{
    lanepool_session *session = enter(object);

    if (!session) {
        RETURN_THROWS();
    }
    if (end_lost_transaction(session)) {
        if (commits) {
            refuse_commit();
        }
        RETVAL_TRUE;
    } else if (session->slot) {
        control_transaction(session, commits ? "commit" : "rollback", return_value);
        /* In any error mode: nobody must take that for a commit. */
        if (end_lost_transaction(session) && commits && !EG(exception)) {
            lanepool_pdo_throw("08007",
                               "The connection broke, and the transaction may not be committed");
        }
    } else {
        zend_throw_exception(lanepool_pdo.exception, "There is no active transaction", 0);
    }
    lanepool_session_leave(session);
}

ZEND_METHOD(Lanepool_PDO, commit)
{
    ZEND_PARSE_PARAMETERS_NONE();
    end_transaction(ZEND_THIS, true, return_value);
}

ZEND_METHOD(Lanepool_PDO, rollBack)
{
    ZEND_PARSE_PARAMETERS_NONE();
    end_transaction(ZEND_THIS, false, return_value);
}

ZEND_METHOD(Lanepool_PDO, inTransaction)
{
    static const lanepool_method method = {.name = "intransaction", .keeps_last_error = true};

    ZEND_PARSE_PARAMETERS_NONE();
    lanepool_session *session = enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    RETVAL_BOOL(!Z_ISUNDEF(session->lost));
    if (session->slot) {
        lanepool_session_forward(session, &method, return_value, 0, NULL);
    }
    lanepool_session_leave(session);
}

/* ---- SQL ---- */

static uint32_t scan(const lanepool_session *session, const zval *sql)
{
    return lp_sql_scan(session->template->dialect, Z_STRVAL_P(sql), Z_STRLEN_P(sql));
}

/* SQL's own ROLLBACK and COMMIT end a lost transaction too. False if that throws. */
static bool end_lost_by_sql(lanepool_session *session, uint32_t flags)
{
    if ((flags & LP_SQL_ENDS_TRANSACTION) && end_lost_transaction(session) &&
        !(flags & LP_SQL_ROLLBACK)) {
        refuse_commit();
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
    succeeded = lanepool_session_forward(session, method, result, count, arguments);
    lanepool_after_sql(session, session, flags, succeeded);
    if (flags & LP_SQL_ENDS_TRANSACTION) {
        end_lost_transaction(session);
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
        clear_error(session);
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

    lanepool_session *session = enter(ZEND_THIS);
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

    lanepool_session *session = enter(ZEND_THIS);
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

    lanepool_session *session = enter(ZEND_THIS);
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

    lanepool_session *session = enter(ZEND_THIS);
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

    lanepool_session *session = enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    if (session->template->dialect == LP_DIALECT_POSTGRES) {
        run_sql(session, &method, LP_SQL_READS_LAST_ID, return_value, ARGUMENTS);
    } else {
        clear_error(session);
        RETVAL_STR_COPY(session->last_id ? session->last_id : ZSTR_CHAR('0'));
    }
    lanepool_session_leave(session);
}

/* ---- The driver's own methods ---- */

static bool starts_with(const zend_string *name, const char *prefix)
{
    return strncasecmp(ZSTR_VAL(name), prefix, strlen(prefix)) == 0;
}

static void call_drivers(lanepool_session *session, zend_string *name, HashTable *list,
                         zval *result)
{
    const lanepool_method method = {.drivers_name = name, .drivers_arguments = list};
    const lanepool_template *template = session->template;
    bool is_setup = template->dialect == LP_DIALECT_SQLITE && starts_with(name, "sqliteCreate") &&
                    session->task->serial == template->constructing_task;
    zval entry;

    if (!is_setup) {
        lanepool_is_setup(session, 0);
    }
    if (!lanepool_session_connect(session, true)) {
        return;
    }
    /* A method that does not exist changes nothing. */
    zend_object *pdo = lanepool_session_pdo(session);
    bool pins = !is_setup && pdo->handlers->get_method(&pdo, name, NULL);
    lanepool_before_sql(session, session,
                        pins ? LP_SQL_SESSION | LP_SQL_STICKY | LP_SQL_INSERT : 0);
    lanepool_session_forward(session, &method, result, 0, NULL);
    if (is_setup && Z_TYPE_P(result) == IS_TRUE) {
        array_init(&entry);
        add_next_index_str(&entry, zend_string_copy(name));
        add_next_index_array(&entry, zend_array_dup(list));
        lanepool_setup_add(session, &entry);
    }
}

ZEND_METHOD(Lanepool_PDO, __call)
{
    static const char *const prefixes[] = {
        [LP_DIALECT_POSTGRES] = "pgsql", [LP_DIALECT_MYSQL] = NULL, [LP_DIALECT_SQLITE] = "sqlite"};
    zend_string *name;
    HashTable *list;

    ZEND_PARSE_PARAMETERS_START(2, 2)
        Z_PARAM_STR(name)
        Z_PARAM_ARRAY_HT(list)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    const char *prefix = prefixes[session->template->dialect];
    if (!prefix || !starts_with(name, prefix)) {
        zend_throw_error(NULL, "Call to undefined method Lanepool\\PDO::%s()", ZSTR_VAL(name));
    } else {
        call_drivers(session, name, list, return_value);
    }
    lanepool_session_leave(session);
}

/* ---- Errors and attributes ---- */

ZEND_METHOD(Lanepool_PDO, errorCode)
{
    ZEND_PARSE_PARAMETERS_NONE();
    lanepool_session *session = enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    if (!Z_ISUNDEF(session->error_info)) {
        RETVAL_COPY(zend_hash_index_find(Z_ARR(session->error_info), 0));
    } else if (session->has_run) {
        RETVAL_STRING(PDO_ERR_NONE);
    }
    lanepool_session_leave(session);
}

ZEND_METHOD(Lanepool_PDO, errorInfo)
{
    ZEND_PARSE_PARAMETERS_NONE();
    lanepool_session *session = enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    if (Z_ISUNDEF(session->error_info)) {
        array_init(return_value);
        add_next_index_string(return_value, session->has_run ? PDO_ERR_NONE : "");
        add_next_index_null(return_value);
        add_next_index_null(return_value);
    } else {
        RETVAL_COPY(&session->error_info);
    }
    lanepool_session_leave(session);
}

/* Says whether the template knows the answer. */
static bool get_known(lanepool_template *template, zval *attribute, zval *result)
{
    zend_long id = Z_LVAL_P(attribute);
    const char *dsn = ZSTR_VAL(template->dsn);

    if (lanepool_attribute_is_pdos(id)) {
        lanepool_attribute_get_pdos(template, attribute, result);
    } else if (id == PDO_ATTR_DRIVER_NAME) {
        ZVAL_STRINGL(result, dsn, strcspn(dsn, ":"));
    } else if (id == PDO_ATTR_PERSISTENT) {
        ZVAL_FALSE(result);
    } else if (id == PDO_ATTR_SERVER_VERSION && !Z_ISUNDEF(template->server_version)) {
        ZVAL_COPY(result, &template->server_version);
    } else if (id >= LANEPOOL_ATTR_MIN && id < LANEPOOL_ATTR_END) {
        const zval *value = zend_hash_index_find(template->pool_options, (zend_ulong)id);
        ZVAL_COPY(result, value ? value : &EG(uninitialized_zval));
    } else {
        return false;
    }
    return true;
}

ZEND_METHOD(Lanepool_PDO, getAttribute)
{
    static const lanepool_method method = {.name = "getattribute"};
    zend_long id;
    zval attribute;

    ZEND_PARSE_PARAMETERS_START(1, 1)
        Z_PARAM_LONG(id)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    lanepool_template *template = session->template;
    ZVAL_LONG(&attribute, id);
    if (get_known(template, &attribute, return_value)) {
        clear_error(session);
    } else if (lanepool_session_connect(session, false) &&
               lanepool_session_forward(session, &method, return_value, 1, &attribute) &&
               id == PDO_ATTR_SERVER_VERSION && Z_ISUNDEF(template->server_version)) {
        ZVAL_COPY(&template->server_version, return_value);
    }
    lanepool_session_leave(session);
}

static void set_drivers(lanepool_session *session, zval arguments[2], zval *result)
{
    static const lanepool_method method = {.name = "setattribute"};
    lanepool_template *template = session->template;
    zend_long id = Z_LVAL(arguments[0]);

    /* The usual one, which these drivers never refuse. */
    if (id == PDO_ATTR_EMULATE_PREPARES && template->dialect != LP_DIALECT_SQLITE &&
        Z_TYPE(arguments[1]) >= IS_FALSE && Z_TYPE(arguments[1]) <= IS_LONG) {
        clear_error(session);
        ZVAL_TRUE(result);
    } else if (lanepool_session_connect(session, false)) {
        if (session->slot) {
            lanepool_attribute_remember(lanepool_session_connection(session), id);
        }
        lanepool_session_forward(session, &method, result, 2, arguments);
    }
    if (Z_TYPE_P(result) == IS_TRUE) {
        lanepool_attribute_record(template, id, &arguments[1]);
    }
}

ZEND_METHOD(Lanepool_PDO, setAttribute)
{
    zend_long id;
    zval *value;
    zval arguments[2];

    ZEND_PARSE_PARAMETERS_START(2, 2)
        Z_PARAM_LONG(id)
        Z_PARAM_ZVAL(value)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    ZVAL_LONG(&arguments[0], id);
    ZVAL_COPY_VALUE(&arguments[1], value);
    if (id >= LANEPOOL_ATTR_MIN && id < LANEPOOL_ATTR_END) {
        zend_argument_value_error(1, "is a pool option, which only the constructor takes");
    } else if (lanepool_attribute_is_pdos(id)) {
        clear_error(session);
        lanepool_attribute_set_pdos(session->template, arguments, return_value);
    } else {
        set_drivers(session, arguments, return_value);
    }
    lanepool_session_leave(session);
}

static zend_class_entry *find_class(const char *lowercase_name)
{
    return zend_hash_str_find_ptr(CG(class_table), lowercase_name, strlen(lowercase_name));
}

bool lanepool_pdo_register(void)
{
    lanepool_pdo = (lanepool_pdo_classes){find_class("pdo"), find_class("pdostatement"),
                                          find_class("pdoexception")};
    if (!lanepool_pdo.pdo || lanepool_pdo.pdo->type != ZEND_INTERNAL_CLASS) {
        return false;
    }
    register_class_Lanepool_PDO(lanepool_pdo.pdo);
    lanepool_statements_register();
    return true;
}
