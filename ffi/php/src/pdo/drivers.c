/* The drivers' own methods, such as pgsqlGetPid(), which Lanepool\PDO forwards. */
#include "pooled.h"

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

    lanepool_session *session = lanepool_enter(ZEND_THIS);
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
