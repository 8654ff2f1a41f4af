/* Making every attribute hold on every connection. */
#include "pooled.h"

bool lanepool_attribute_is_pdos(zend_long attribute)
{
    return attribute == PDO_ATTR_ERRMODE || attribute == PDO_ATTR_CASE ||
           attribute == PDO_ATTR_ORACLE_NULLS || attribute == PDO_ATTR_DEFAULT_FETCH_MODE ||
           attribute == PDO_ATTR_STRINGIFY_FETCHES || attribute == PDO_ATTR_STATEMENT_CLASS;
}

/* PDO's own method does the checking. It wants a driver, which it gets for the length of the call.
 */
static void call_parent(lanepool_template *template, const char *method, zval *result,
                        uint32_t count, zval *arguments)
{
    static pdo_driver_t no_driver = {.driver_name = "", .api_version = PDO_DRIVER_API};
    pdo_dbh_t *own = php_pdo_dbh_fetch_inner(template->object);
    pdo_driver_t *driver = own->driver;

    own->driver = &no_driver;
    lanepool_pdo_call(template->object, method, result, count, arguments);
    own->driver = driver;
}

void lanepool_attribute_get_pdos(lanepool_template *template, zval *attribute, zval *result)
{
    if (Z_LVAL_P(attribute) == PDO_ATTR_STRINGIFY_FETCHES) {
        ZVAL_BOOL(result, php_pdo_dbh_fetch_inner(template->object)->stringify);
    } else {
        call_parent(template, "getattribute", result, 1, attribute);
    }
}

void lanepool_attribute_set_pdos(lanepool_template *template, zval arguments[2], zval *result)
{
    zval stringify = {0};

    call_parent(template, "setattribute", result, 2, arguments);
    if (Z_LVAL(arguments[0]) == PDO_ATTR_STRINGIFY_FETCHES) {
        lanepool_attribute_get_pdos(template, &arguments[0], &stringify);
        lanepool_attribute_record(template, PDO_ATTR_STRINGIFY_FETCHES, &stringify);
    }
    /* Live statements read them from their connections. */
    for (lanepool_link *it = template->sessions.next; it != &template->sessions; it = it->next) {
        const lanepool_session *session = lanepool_session_in(it);

        if (session->slot) {
            lanepool_attributes_copy_pdos(template, lanepool_session_connection(session)->handle);
        }
    }
}

void lanepool_attributes_copy_pdos(const lanepool_template *template, pdo_dbh_t *handle)
{
    const pdo_dbh_t *own = php_pdo_dbh_fetch_inner(template->object);

    handle->error_mode = own->error_mode;
    handle->desired_case = own->desired_case;
    handle->oracle_nulls = own->oracle_nulls;
    handle->default_fetch_type = own->default_fetch_type;
    handle->stringify = own->stringify;
}

void lanepool_attribute_record(lanepool_template *template, zend_long attribute, zval *value)
{
    Z_TRY_ADDREF_P(value);
    /* Two attributes may be names for one, so they are set in order, and restored in reverse. */
    zend_hash_index_del(template->attributes, (zend_ulong)attribute);
    zend_hash_index_update(template->attributes, (zend_ulong)attribute, value);
    template->attribute_version = ++LANEPOOL_G(last_serial);
}

/* Drivers can set these two, but not read them. They are as the constructor was told. */
static bool read_attribute(const lanepool_template *template, pdo_dbh_t *handle,
                           zend_long attribute, zval *value)
{
    if (attribute != PDO_ATTR_FETCH_TABLE_NAMES && attribute != PDO_ATTR_PREFETCH) {
        return handle->methods->get_attribute(handle, attribute, value) > 0;
    }
    zval *given = zend_hash_index_find(template->connect_options, (zend_ulong)attribute);
    ZVAL_BOOL(value, given ? zend_is_true(given) : attribute == PDO_ATTR_PREFETCH);
    return true;
}

void lanepool_attribute_remember(const lanepool_template *template, lanepool_connection *connection,
                                 zend_long attribute)
{
    pdo_dbh_t *handle = connection->handle;
    zval original = {0};

    if (!handle->is_persistent || attribute == PDO_ATTR_STRINGIFY_FETCHES ||
        zend_hash_index_exists(&connection->original_attributes, (zend_ulong)attribute)) {
        return;
    }
    if (read_attribute(template, handle, attribute, &original) && Z_TYPE(original) >= IS_FALSE &&
        Z_TYPE(original) <= IS_LONG) {
        zend_hash_index_add(&connection->original_attributes, (zend_ulong)attribute, &original);
    } else {
        zval_ptr_dtor(&original);
        connection->is_unkeepable = true;
    }
}

static bool set(pdo_dbh_t *handle, zend_ulong attribute, zval *value)
{
    return handle->methods->set_attribute(handle, (zend_long)attribute, value) ||
           attribute == PDO_ATTR_STRINGIFY_FETCHES;
}

bool lanepool_attributes_apply(const lanepool_template *template, lanepool_connection *connection)
{
    zend_ulong attribute;
    zval *value;

    if (connection->attribute_version == template->attribute_version) {
        return true;
    }
    ZEND_HASH_FOREACH_NUM_KEY_VAL(template->attributes, attribute, value)
    {
        lanepool_attribute_remember(template, connection, (zend_long)attribute);
        if (!set(connection->handle, attribute, value)) {
            lanepool_pdo_throw("HY000", "An attribute could not be set on a pooled connection");
            return false;
        }
    }
    ZEND_HASH_FOREACH_END();
    connection->attribute_version = template->attribute_version;
    return true;
}

void lanepool_attributes_apply_to_dead(const lanepool_template *template, pdo_dbh_t *handle)
{
    zend_ulong attribute;
    zval *value;

    lanepool_attributes_copy_pdos(template, handle);
    ZEND_HASH_FOREACH_NUM_KEY_VAL(template->attributes, attribute, value)
    {
        set(handle, attribute, value);
    }
    ZEND_HASH_FOREACH_END();
}

bool lanepool_attributes_restore(lanepool_connection *connection)
{
    zend_ulong attribute;
    zval *value;

    ZEND_HASH_REVERSE_FOREACH_NUM_KEY_VAL(&connection->original_attributes, attribute, value)
    {
        connection->is_unkeepable |= !set(connection->handle, attribute, value);
    }
    ZEND_HASH_FOREACH_END();
    return !connection->is_unkeepable;
}
