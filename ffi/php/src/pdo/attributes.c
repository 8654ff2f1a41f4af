/* Making every attribute hold on every connection. */
#include "pooled.h"

bool lanepool_attribute_is_pdos(zend_long attribute)
{
    return attribute == PDO_ATTR_ERRMODE || attribute == PDO_ATTR_CASE ||
           attribute == PDO_ATTR_ORACLE_NULLS || attribute == PDO_ATTR_DEFAULT_FETCH_MODE ||
           attribute == PDO_ATTR_STRINGIFY_FETCHES || attribute == PDO_ATTR_STATEMENT_CLASS;
}

static void close_nothing(pdo_dbh_t *handle)
{
}

/* PDO's own method does the checking. It wants a driver, which it gets for the length of the call.
 */
static void call_parent(lanepool_template *template, const char *method, zval *result,
                        uint32_t count, zval *arguments)
{
    static const struct pdo_dbh_methods no_methods = {.closer = close_nothing};
    static pdo_driver_t no_driver = {.driver_name = "", .api_version = PDO_DRIVER_API};
    pdo_dbh_t *own = php_pdo_dbh_fetch_inner(template->object);
    pdo_driver_t *driver = own->driver;
    const struct pdo_dbh_methods *methods = own->methods;

    own->driver = &no_driver;
    own->methods = &no_methods;
    lanepool_pdo_call(template->object, method, result, count, arguments);
    own->driver = driver;
    own->methods = methods;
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
    zend_hash_index_update(template->attributes, (zend_ulong)attribute, value);
    template->attribute_version = ++LANEPOOL_G(last_serial);
}

void lanepool_attribute_remember(lanepool_connection *connection, zend_long attribute)
{
    pdo_dbh_t *handle = connection->handle;
    zval original = {0};

    if (!handle->is_persistent || attribute == PDO_ATTR_STRINGIFY_FETCHES ||
        zend_hash_index_exists(&connection->original_attributes, (zend_ulong)attribute)) {
        return;
    }
    if (handle->methods->get_attribute(handle, attribute, &original) > 0 &&
        Z_TYPE(original) >= IS_FALSE && Z_TYPE(original) <= IS_LONG) {
        zend_hash_index_add(&connection->original_attributes, (zend_ulong)attribute, &original);
    } else {
        zval_ptr_dtor(&original);
        connection->is_unkeepable = true;
    }
}

static bool set_all(lanepool_connection *connection, HashTable *attributes, bool with_autocommit)
{
    pdo_dbh_t *handle = connection->handle;
    zend_ulong attribute;
    zval *value;

    ZEND_HASH_FOREACH_NUM_KEY_VAL(attributes, attribute, value)
    {
        if (attribute == PDO_ATTR_AUTOCOMMIT && !with_autocommit) {
            continue;
        }
        lanepool_attribute_remember(connection, (zend_long)attribute);
        if (!handle->methods->set_attribute(handle, (zend_long)attribute, value) &&
            attribute != PDO_ATTR_STRINGIFY_FETCHES) {
            return false;
        }
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

bool lanepool_attributes_apply(const lanepool_template *template, lanepool_connection *connection)
{
    if (connection->attribute_version == template->attribute_version) {
        return true;
    }
    /* Turning autocommit on would commit this task's transaction at another's word. */
    bool is_idle =
        lanepool_pdo_state_of(connection->handle, connection->native) == LANEPOOL_PDO_IDLE;
    if (!set_all(connection, template->attributes, is_idle)) {
        lanepool_pdo_throw("HY000", "An attribute could not be set on a pooled connection");
        return false;
    }
    if (is_idle || !zend_hash_index_exists(template->attributes, PDO_ATTR_AUTOCOMMIT)) {
        connection->attribute_version = template->attribute_version;
    }
    return true;
}

bool lanepool_attributes_restore(lanepool_connection *connection)
{
    return !connection->is_unkeepable &&
           set_all(connection, &connection->original_attributes, true);
}
