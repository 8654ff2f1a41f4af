/* The drivers' own methods, such as pgsqlGetPid(), which Lanepool\PDO forwards. */
#include "pooled.h"

#include <Zend/zend_closures.h>
#include <Zend/zend_interfaces.h>
#include <Zend/zend_smart_str.h>

static bool starts_with(const zend_string *name, const char *prefix)
{
    return strncasecmp(ZSTR_VAL(name), prefix, strlen(prefix)) == 0;
}

/* Says whether the connection has the function now. SQLite refuses to replace one while any of the
 * connection's statements is being read. */
static bool register_again(zend_object *pdo, const HashTable *entry)
{
    /* The script has had any deprecation notice once already. */
    const int reporting = EG(error_reporting);
    const int handler_reporting = EG(user_error_handler_error_reporting);
    zval result = {0};

    EG(error_reporting) &= ~E_DEPRECATED;
    EG(user_error_handler_error_reporting) &= ~E_DEPRECATED;
    lanepool_pdo_call_drivers(pdo, Z_STR_P(zend_hash_index_find(entry, 0)),
                              Z_ARR_P(zend_hash_index_find(entry, 1)), &result);
    EG(error_reporting) = reporting;
    EG(user_error_handler_error_reporting) = handler_reporting;
    return Z_TYPE(result) == IS_TRUE;
}

bool lanepool_functions_apply(const lanepool_template *template, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;
    bool has_all = true;
    const zval *entry;

    if (EXPECTED(connection->function_version == template->function_version)) {
        return true;
    }
    ZEND_HASH_FOREACH_VAL(template->functions, entry)
    {
        const uint64_t version = (uint64_t)Z_LVAL_P(zend_hash_index_find(Z_ARR_P(entry), 2));

        if (version > connection->function_version && !EG(exception)) {
            has_all &= register_again(Z_OBJ(slot->value), Z_ARR_P(entry));
            connection->function_version = has_all ? version : connection->function_version;
        }
    }
    ZEND_HASH_FOREACH_END();
    return !EG(exception);
}

bool lanepool_functions_are_named_in(const lanepool_template *template, const zend_string *sql)
{
    const zval *entry;
    const zval *argument;

    ZEND_HASH_FOREACH_VAL(template->functions, entry)
    {
        /* The callbacks are closures, so the name is the only text. */
        ZEND_HASH_FOREACH_VAL(Z_ARR_P(zend_hash_index_find(Z_ARR_P(entry), 1)), argument)
        {
            if (Z_TYPE_P(argument) == IS_STRING &&
                strcasestr(ZSTR_VAL(sql), Z_STRVAL_P(argument))) {
                return true;
            }
        }
        ZEND_HASH_FOREACH_END();
    }
    ZEND_HASH_FOREACH_END();
    return false;
}

/* Makes closures of the callbacks, since a private method cannot be registered from elsewhere, and
 * numbers of the numeric texts. */
static HashTable *normalised(HashTable *arguments)
{
    HashTable *copy = zend_array_dup(arguments);
    zend_ulong position;
    zend_string *key;
    zval *argument;
    zval closure;

    ZEND_HASH_FOREACH_KEY_VAL(copy, position, key, argument)
    {
        if (key ? strcasestr(ZSTR_VAL(key), "name") != NULL : position == 0) {
            continue;
        }
        if (!zend_is_callable(argument, 0, NULL)) {
            convert_to_long(argument);
        } else if (zend_call_method(NULL, zend_ce_closure, NULL, ZEND_STRL("fromcallable"),
                                    &closure, 1, argument, NULL) &&
                   Z_TYPE(closure) == IS_OBJECT) {
            zval_ptr_dtor(argument);
            ZVAL_COPY_VALUE(argument, &closure);
        }
    }
    ZEND_HASH_FOREACH_END();
    return copy;
}

/* The method and its arguments but the callbacks, so that a function that is registered again and
 * again has one entry. */
static zend_string *key_of_function(const zend_string *method, HashTable *arguments)
{
    smart_str key = {0};
    const zval *argument;

    smart_str_append(&key, method);
    ZEND_HASH_FOREACH_VAL(arguments, argument)
    {
        if (Z_TYPE_P(argument) == IS_LONG) {
            smart_str_append_printf(&key, " " ZEND_LONG_FMT, Z_LVAL_P(argument));
        } else if (Z_TYPE_P(argument) == IS_STRING) {
            smart_str_append_printf(&key, " %zu:", Z_STRLEN_P(argument));
            smart_str_append(&key, Z_STR_P(argument));
        }
    }
    ZEND_HASH_FOREACH_END();
    return smart_str_extract(&key);
}

/* SQLite's functions and collations belong to the object, so they are no part of a session. */
static void register_function(lanepool_session *session, const lanepool_method *method,
                              zval *result)
{
    lanepool_template *template = session->template;
    zval entry;

    if (!lanepool_session_connect(session, LANEPOOL_READS_RESULTS)) {
        return;
    }
    lanepool_session_forward(session, method, result, 0, NULL);
    if (Z_TYPE_P(result) != IS_TRUE) {
        return;
    }
    lanepool_connection *connection = lanepool_session_connection(session);
    if (connection && connection->function_version == template->function_version) {
        connection->function_version++;
    }
    HashTable *arguments = normalised(method->drivers_arguments);
    array_init(&entry);
    add_next_index_str(&entry, zend_string_copy(method->drivers_name));
    add_next_index_array(&entry, arguments);
    add_next_index_long(&entry, (zend_long)++ template->function_version);

    zend_string *key = key_of_function(method->drivers_name, arguments);
    zend_hash_del(template->functions, key);
    zend_hash_update(template->functions, key, &entry);
    zend_string_release(key);
}

static void call_drivers(lanepool_session *session, zend_string *name, HashTable *list,
                         zval *result)
{
    const lanepool_method method = {.drivers_name = name, .drivers_arguments = list};

    if (starts_with(name, "sqliteCreate")) {
        register_function(session, &method, result);
        return;
    }
    if ((EG(active_fiber) && lanepool_refuses_fiber(session->template)) ||
        !lanepool_session_connect(session, LANEPOOL_READS_RESULTS)) {
        return;
    }
    zend_object *pdo = lanepool_session_pdo(session);
    if (!pdo->handlers->get_method(&pdo, name, NULL)) {
        lanepool_session_forward(session, &method, result, 0, NULL);
        return;
    }
    /* A setter, such as pgsqlSetNoticeCallback(), leaves in the client what no reset undoes. */
    const uint32_t flags =
        LP_SQL_SESSION | LP_SQL_INSERT | (starts_with(name, "pgsqlSet") ? LP_SQL_STICKY : 0);
    lanepool_session_run(session, &method, NULL, flags, result, 0, NULL);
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
