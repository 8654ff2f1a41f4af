#include "pdo/session/functions.h"

#include <Zend/zend_closures.h>
#include <Zend/zend_interfaces.h>
#include <Zend/zend_smart_str.h>

bool lanepool_method_registers(const zend_string *name)
{
    return strcasestr(ZSTR_VAL(name), "create") ||
           zend_string_equals_literal_ci(name, "loadExtension") ||
           zend_string_equals_literal_ci(name, "setAuthorizer");
}

/* Some of those methods give nothing. */
static bool has_registered(const zval *result)
{
    return !EG(exception) && Z_TYPE_P(result) != IS_FALSE;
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
    return has_registered(&result);
}

bool lanepool_functions_apply(const lanepool_pooled_pdo *pooled, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;
    bool has_all = true;
    const zval *entry;

    if (EXPECTED(connection->function_version == pooled->function_version)) {
        return true;
    }
    ZEND_HASH_FOREACH_VAL(pooled->functions, entry)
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

bool lanepool_functions_are_named_in(const lanepool_pooled_pdo *pooled, const zend_string *sql)
{
    const zval *entry;
    const zval *argument;

    ZEND_HASH_FOREACH_VAL(pooled->functions, entry)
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
static HashTable *normalised(const zend_string *method, HashTable *arguments)
{
    const bool has_name = !zend_string_equals_literal_ci(method, "setAuthorizer");
    HashTable *copy = zend_array_dup(arguments);
    zend_ulong position;
    zend_string *key;
    zval *argument;
    zval closure;

    ZEND_HASH_FOREACH_KEY_VAL(copy, position, key, argument)
    {
        const bool is_name = key ? strcasestr(ZSTR_VAL(key), "name") != NULL : position == 0;

        if ((is_name && has_name) || Z_TYPE_P(argument) == IS_NULL) {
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

void lanepool_functions_register(lanepool_session *session, const lanepool_method *method,
                                 zval *result)
{
    lanepool_pooled_pdo *pooled = session->pooled;
    zval entry;

    if (!lanepool_session_connect(session, LANEPOOL_READS_RESULTS)) {
        return;
    }
    lanepool_session_forward(session, method, result, 0, NULL);
    if (!has_registered(result)) {
        return;
    }
    lanepool_connection *connection = lanepool_session_connection(session);
    if (connection && connection->function_version == pooled->function_version) {
        connection->function_version++;
    }
    HashTable *arguments = normalised(method->drivers_name, method->drivers_arguments);
    array_init(&entry);
    add_next_index_str(&entry, zend_string_copy(method->drivers_name));
    add_next_index_array(&entry, arguments);
    add_next_index_long(&entry, (zend_long)++pooled->function_version);

    zend_string *key = key_of_function(method->drivers_name, arguments);
    zend_hash_del(pooled->functions, key);
    zend_hash_update(pooled->functions, key, &entry);
    zend_string_release(key);
}
