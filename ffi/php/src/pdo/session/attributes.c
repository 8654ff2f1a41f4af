#include "pdo/session/attributes.h"

#include "pdo/errors.h"
#include "pdo/session/session.h"

bool lanepool_attribute_is_pdos(zend_long attribute)
{
    return attribute == PDO_ATTR_ERRMODE || attribute == PDO_ATTR_CASE ||
           attribute == PDO_ATTR_ORACLE_NULLS || attribute == PDO_ATTR_DEFAULT_FETCH_MODE ||
           attribute == PDO_ATTR_STRINGIFY_FETCHES || attribute == PDO_ATTR_STATEMENT_CLASS;
}

/* PDO's own method does the checking. It wants a driver, which it gets for the length of the call.
 */
static void call_parent(lanepool_pooled_pdo *pooled, const char *method, zval *result,
                        uint32_t count, zval *arguments)
{
    static pdo_driver_t no_driver = {.driver_name = "", .api_version = PDO_DRIVER_API};
    pdo_dbh_t *own = php_pdo_dbh_fetch_inner(pooled->object);
    pdo_driver_t *driver = own->driver;

    own->driver = &no_driver;
    lanepool_pdo_call(pooled->object, method, result, count, arguments);
    own->driver = driver;
}

void lanepool_attribute_get_pdos(lanepool_pooled_pdo *pooled, zval *attribute, zval *result)
{
    if (Z_LVAL_P(attribute) == PDO_ATTR_STRINGIFY_FETCHES) {
        ZVAL_BOOL(result, php_pdo_dbh_fetch_inner(pooled->object)->stringify);
    } else {
        call_parent(pooled, "getattribute", result, 1, attribute);
    }
}

void lanepool_attribute_set_pdos(lanepool_pooled_pdo *pooled, zval arguments[2], zval *result)
{
    zval stringify = {0};

    call_parent(pooled, "setattribute", result, 2, arguments);
    if (Z_LVAL(arguments[0]) == PDO_ATTR_STRINGIFY_FETCHES) {
        lanepool_attribute_get_pdos(pooled, &arguments[0], &stringify);
        lanepool_attribute_record(pooled, PDO_ATTR_STRINGIFY_FETCHES, &stringify);
    }
    /* Live statements read them from their connections. */
    for (lanepool_link *it = pooled->sessions.next; it != &pooled->sessions; it = it->next) {
        const lanepool_session *session = lanepool_session_in(it);

        if (session->slot) {
            lanepool_attributes_copy_pdos(pooled, lanepool_session_connection(session)->handle);
        }
    }
}

void lanepool_attributes_copy_pdos(const lanepool_pooled_pdo *pooled, pdo_dbh_t *handle)
{
    const pdo_dbh_t *own = php_pdo_dbh_fetch_inner(pooled->object);

    handle->error_mode = own->error_mode;
    handle->desired_case = own->desired_case;
    handle->oracle_nulls = own->oracle_nulls;
    handle->default_fetch_type = own->default_fetch_type;
    handle->stringify = own->stringify;
}

void lanepool_attribute_record(lanepool_pooled_pdo *pooled, zend_long attribute, zval *value)
{
    Z_TRY_ADDREF_P(value);
    /* Two attributes may be names for one, so they are set in order. */
    zend_hash_index_del(pooled->attributes, (zend_ulong)attribute);
    zend_hash_index_update(pooled->attributes, (zend_ulong)attribute, value);
    pooled->attribute_version = ++LANEPOOL_G(last_serial);
}

static bool set(pdo_dbh_t *handle, zend_ulong attribute, zval *value)
{
    return handle->methods->set_attribute(handle, (zend_long)attribute, value) ||
           attribute == PDO_ATTR_STRINGIFY_FETCHES;
}

bool lanepool_attributes_apply(const lanepool_pooled_pdo *pooled, lanepool_connection *connection)
{
    zend_ulong attribute;
    zval *value;

    if (connection->attribute_version == pooled->attribute_version) {
        return true;
    }
    ZEND_HASH_FOREACH_NUM_KEY_VAL(pooled->attributes, attribute, value)
    {
        if (!set(connection->handle, attribute, value)) {
            lanepool_pdo_throw("HY000", "An attribute could not be set on a pooled connection");
            return false;
        }
    }
    ZEND_HASH_FOREACH_END();
    connection->attribute_version = pooled->attribute_version;
    return true;
}

void lanepool_attributes_apply_to_dead(const lanepool_pooled_pdo *pooled, pdo_dbh_t *handle)
{
    zend_ulong attribute;
    zval *value;

    lanepool_attributes_copy_pdos(pooled, handle);
    ZEND_HASH_FOREACH_NUM_KEY_VAL(pooled->attributes, attribute, value)
    {
        set(handle, attribute, value);
    }
    ZEND_HASH_FOREACH_END();
}
