/* Opening and closing the connections of a template's pool. */
#include "pooled.h"

#include <sys/stat.h>

static bool is_text_or_null(const zval *value)
{
    return value && (Z_TYPE_P(value) == IS_STRING || Z_TYPE_P(value) == IS_NULL);
}

bool lanepool_template_login(lanepool_template *template, zval login[2])
{
    zval given = {0};

    ZVAL_COPY(&login[0], &template->username);
    ZVAL_COPY(&login[1], &template->password);
    if (lanepool_callback_is_set(&template->credentials)) {
        lanepool_callback_call(&template->credentials, NULL, &given);
        for (zend_ulong i = 0; i < 2 && !EG(exception); i++) {
            const zval *part =
                Z_TYPE(given) == IS_ARRAY ? zend_hash_index_find_deref(Z_ARR(given), i) : NULL;

            if (is_text_or_null(part)) {
                zval_ptr_dtor(&login[i]);
                ZVAL_COPY(&login[i], part);
            } else {
                zend_type_error(
                    "Lanepool\\PDO::ATTR_POOL_CREDENTIALS must return [user, password]");
            }
        }
        zval_ptr_dtor(&given);
    }
    template->has_login = !EG(exception);
    template->login = lanepool_digest_of(login, 2);
    return template->has_login;
}

static void construct(const lanepool_template *template, zval login[2], zval *pdo)
{
    zval arguments[4];
    bool ignored_arguments = EG(exception_ignore_args);

    ZVAL_STR(&arguments[0], template->dsn);
    ZVAL_COPY_VALUE(&arguments[1], &login[0]);
    ZVAL_COPY_VALUE(&arguments[2], &login[1]);
    ZVAL_ARR(&arguments[3], zend_array_dup(template->connect_options));
    /* PHP then allocates it to outlive the request, under a key that nobody will ask for. */
    if (template->driver->is_kept) {
        add_index_str(&arguments[3], PDO_ATTR_PERSISTENT,
                      zend_strpprintf(0, "lanepool:%" PRIu64, ++LANEPOOL_G(last_serial)));
    }
    object_init_ex(pdo, lanepool_pdo.pdo);
    /* The DSN may hold the password. */
    EG(exception_ignore_args) = true;
    lanepool_pdo_call(Z_OBJ_P(pdo), "__construct", NULL, 4, arguments);
    EG(exception_ignore_args) = ignored_arguments;
    zval_ptr_dtor(&arguments[3]);
}

static lanepool_connection *describe(const lanepool_template *template, zval *pdo)
{
    lanepool_connection *connection = pecalloc(1, sizeof *connection, true);
    lp_hang_up hang_up = {0};

    connection->handle = Z_PDO_DBH_P(pdo);
    connection->is_persistent = connection->handle->is_persistent;
    connection->dialect = template->dialect;
    connection->native = lanepool_pdo_native(pdo);
    connection->descriptor = lanepool_pdo_descriptor(pdo, true, &hang_up);
    connection->login = template->login;
    connection->template_serial = template->serial;
    connection->breaks_seen = lanepool_pdo_pool_of(template->driver)->breaks;
    connection->opened_as = ++LANEPOOL_G(last_serial);
    zend_hash_init(&connection->original_attributes, 0, NULL, NULL, true);
    /* Only a plaintext link has a goodbye. */
    if (template->shares && connection->native) {
        lanepool_connection_find_kin(template, connection, hang_up.goodbye_length > 0);
    }
    return connection;
}

bool lanepool_connection_open(void *user_data, zval *pdo)
{
    lanepool_template *template = user_data;
    zend_object *object = template->object;
    lanepool_pdo_pool *pool = lanepool_pdo_pool_of(template->driver);
    zval login[2];

    /* A refill has no caller to hold it, and the credentials may take a while. */
    GC_ADDREF(object);
    if (lanepool_template_login(template, login)) {
        construct(template, login, pdo);
    }
    zval_ptr_dtor(&login[0]);
    zval_ptr_dtor(&login[1]);
    /* A bad option throws once it has connected. */
    if (Z_TYPE_P(pdo) == IS_OBJECT && Z_PDO_DBH_P(pdo)->driver) {
        pool->unborn = describe(template, pdo);
        if (!pool->unborn->native && !EG(exception)) {
            lanepool_pdo_throw("IM001",
                               "This PDO driver's client library cannot be asked whether a "
                               "transaction is open, so it cannot be pooled");
        }
        if (EG(exception) || !lanepool_reset_prepare(template, pool->unborn, Z_OBJ_P(pdo))) {
            lanepool_connection_close(pool->unborn);
            pool->unborn = NULL;
        }
    }
    OBJ_RELEASE(object);
    return !EG(exception);
}

void lanepool_connection_close(lanepool_connection *connection)
{
    pdo_dbh_t *handle = connection->handle;
    HashTable *list = &EG(persistent_list);
    zend_resource *entry =
        connection->is_persistent
            ? zend_hash_str_find_ptr(list, handle->persistent_id, handle->persistent_id_len)
            : NULL;

    /* As the request ends, any other handle may have been freed already. */
    if (entry || EG(active)) {
        lanepool_reset_abandon(connection);
    }
    if (entry) {
        /* A fatal error may have left a template's there. */
        if (!EG(active)) {
            ZVAL_UNDEF(&handle->def_stmt_ctor_args);
        }
        /* The list would free it under its object, so leave that to the object. */
        if (handle->refcount > 1) {
            handle->refcount--;
            entry->type = -1;
        }
        zend_hash_str_del(list, handle->persistent_id, handle->persistent_id_len);
    }
    lanepool_connection_forget(connection);
}

void lanepool_connection_forget(lanepool_connection *connection)
{
    lanepool_script_free(&connection->reset.script);
    zend_hash_destroy(&connection->original_attributes);
    pefree(connection, true);
}

static void attach(lanepool_driver *driver, lanepool_slot *slot)
{
    slot->extra = lanepool_pdo_pool_of(driver)->unborn;
    lanepool_pdo_pool_of(driver)->unborn = NULL;
}

/* The engine may leave a packed connection its socket: it had unread input, or there was no
 * descriptor to copy it into. */
static bool has_socket(const lanepool_connection *connection)
{
    struct stat status;

    return fstat(connection->descriptor, &status) != 0 || S_ISSOCK(status.st_mode);
}

static void detach(lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;

    if (connection->reserved_by) {
        lanepool_reservation_forget(connection->reserved_by);
    }
    if (slot->inherited) {
        lanepool_connection_forget(connection);
    } else if (connection->is_packed && !has_socket(connection)) {
        lanepool_shells_add(driver, connection);
    } else {
        lanepool_connection_close(connection);
    }
}

static void end_worker(lanepool_driver *driver)
{
    lanepool_shells_trim(driver, 0, lanepool_connection_forget);
}

const lanepool_manners lanepool_pdo_manners = {
    .passes_exceptions_on = true,
    .attach = attach,
    .detach = detach,
    .pack = lanepool_pdo_pack,
    .adopt = lanepool_pdo_adopt,
    .end_request = lanepool_pdo_end_request,
    .end_worker = end_worker,
};
