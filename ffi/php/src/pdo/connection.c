/* Opening, checking, resetting and closing the connections of a template's pool. */
#include "pooled.h"

#include <Zend/zend_exceptions.h>

#include <poll.h>
#include <sys/stat.h>

static lanepool_pdo_pool *pool_of(const lanepool_driver *driver)
{
    return driver->extra;
}

bool lanepool_connection_try(lanepool_connection *connection, const char *sql)
{
    pdo_dbh_t *handle = connection->handle;
    zend_string *text = zend_string_init(sql, strlen(sql), false);
    bool done = handle->methods->doer(handle, text) >= 0;

    zend_string_release(text);
    memcpy(handle->error_code, PDO_ERR_NONE, sizeof handle->error_code);
    return done;
}

bool lanepool_connection_exec(zend_object *pdo, zend_string *sql)
{
    pdo_dbh_t *handle = php_pdo_dbh_fetch_inner(pdo);
    enum pdo_error_mode mode = handle->error_mode;
    zval argument;

    ZVAL_STR(&argument, sql);
    handle->error_mode = PDO_ERRMODE_EXCEPTION;
    lanepool_pdo_call(pdo, "exec", NULL, 1, &argument);
    handle->error_mode = mode;
    return !EG(exception);
}

static bool run_init_sql(const lanepool_template *template, zend_object *pdo)
{
    const zval *sql;

    ZEND_HASH_FOREACH_VAL(template->init_sql, sql)
    {
        if (!lanepool_connection_exec(pdo, Z_STR_P(sql))) {
            return false;
        }
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

static bool is_text_or_null(const zval *value)
{
    return value && (Z_TYPE_P(value) == IS_STRING || Z_TYPE_P(value) == IS_NULL);
}

/* Sets the user and the password, which the caller frees in any case, and the template's `login`.
 */
static bool get_login(lanepool_template *template, zval login[2])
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
    const zval *sql;

    connection->handle = Z_PDO_DBH_P(pdo);
    connection->is_persistent = connection->handle->is_persistent;
    connection->dialect = template->dialect;
    connection->native = lanepool_pdo_native(pdo);
    connection->descriptor = lanepool_pdo_descriptor(pdo, true, &hang_up);
    connection->login = template->login;
    connection->template_serial = template->serial;
    connection->breaks_seen = pool_of(template->driver)->breaks;
    /* Connecting may run SQL. */
    lanepool_connection_note_warnings(connection, true);
    zend_hash_init(&connection->original_attributes, 0, NULL, NULL, true);
    ZEND_HASH_FOREACH_VAL(template->init_sql, sql)
    {
        uint32_t flags = lp_sql_scan(template->dialect, Z_STRVAL_P(sql), Z_STRLEN_P(sql));
        connection->init_flags |= flags & LP_SQL_SETTING ? 0 : flags;
    }
    ZEND_HASH_FOREACH_END();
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
    lanepool_pdo_pool *pool = pool_of(template->driver);
    zval login[2];

    /* A refill has no caller to hold it, and the credentials may take a while. */
    GC_ADDREF(object);
    if (get_login(template, login)) {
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
        if (EG(exception) || !run_init_sql(template, Z_OBJ_P(pdo))) {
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
    lanepool_setup_forget(connection);
    zend_hash_destroy(&connection->original_attributes);
    pefree(connection, true);
}

/* The driver's own check would reconnect, outside the budget. */
static bool answers(lanepool_connection *connection)
{
    return connection->dialect == LP_DIALECT_SQLITE ||
           (lanepool_connection_try(connection, "SELECT 1") &&
            lanepool_connection_roll_back(connection));
}

bool lanepool_connection_check(void *template, zval *pdo)
{
    lanepool_connection *connection = ((lanepool_slot *)pdo)->extra;

    lanepool_connection_unpack(connection);
    return answers(connection);
}

/* An earlier request's connection has lost its object. */
static void wrap(lanepool_slot *slot, pdo_dbh_t *handle)
{
    object_init_ex(&slot->value, lanepool_pdo.pdo);
    efree(Z_PDO_DBH_P(&slot->value));
    Z_PDO_OBJECT_P(&slot->value)->inner = handle;
    handle->refcount++;
}

/* A server says nothing to an idle connection, except as it closes it. */
static bool has_input(const lanepool_connection *connection)
{
    struct pollfd socket = {.fd = connection->descriptor, .events = POLLIN};

    return poll(&socket, 1, 0) > 0;
}

static bool take_over(lanepool_template *template, lanepool_connection *connection)
{
    zval login[2];

    if (!template->has_login) {
        get_login(template, login);
        zval_ptr_dtor(&login[0]);
        zval_ptr_dtor(&login[1]);
    }
    if (!template->has_login ||
        memcmp(&template->login, &connection->login, sizeof template->login) != 0 ||
        !lanepool_attributes_restore(connection)) {
        return false;
    }
    /* A new object starts with a live connection, as a plain PDO does. */
    if (has_input(connection) && !answers(connection)) {
        return false;
    }
    if (!lanepool_connection_drop_statements(connection)) {
        return false;
    }
    connection->setup_matched = 0;
    connection->template_serial = template->serial;
    return true;
}

bool lanepool_connection_admit(lanepool_template *template, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;
    uint64_t breaks = pool_of(template->driver)->breaks;

    lanepool_connection_unpack(connection);
    if (UNEXPECTED(Z_ISUNDEF(slot->value))) {
        wrap(slot, connection->handle);
    }
    if (UNEXPECTED(connection->template_serial != template->serial) &&
        !take_over(template, connection)) {
        return false;
    }
    /* Whatever broke another connection may have broken this one. */
    if (UNEXPECTED(connection->breaks_seen != breaks) && !answers(connection)) {
        return false;
    }
    connection->breaks_seen = breaks;
    lanepool_attributes_copy_pdos(template, connection->handle);
    return true;
}

void lanepool_connection_note_leftovers(lanepool_connection *connection)
{
    connection->has_leftovers |= lanepool_pdo_is_aborted(connection->handle, connection->native);
}

bool lanepool_connection_drop_statements(lanepool_connection *connection)
{
    /* MySQL frees a statement only by its number, which has gone with its object. */
    if (connection->has_leftovers && connection->dialect == LP_DIALECT_MYSQL) {
        return false;
    }
    /* This would also drop what the init SQL has prepared. */
    if ((connection->has_statements || connection->has_leftovers) &&
        connection->dialect == LP_DIALECT_POSTGRES &&
        ((connection->init_flags & LP_SQL_SESSION) ||
         !lanepool_connection_try(connection, "CLOSE ALL; DEALLOCATE ALL"))) {
        return false;
    }
    connection->has_statements = false;
    connection->has_leftovers = false;
    return true;
}

lanepool_pdo_state lanepool_connection_state(lanepool_connection *connection)
{
    lanepool_pdo_state state = lanepool_pdo_state_of(connection->handle, connection->native);

    if (EXPECTED(!connection->is_status_stale) || state != LANEPOOL_PDO_IDLE) {
        return state;
    }
    connection->is_status_stale = !lanepool_connection_try(connection, "DO 0");
    return connection->is_status_stale
               ? LANEPOOL_PDO_BROKEN
               : lanepool_pdo_state_of(connection->handle, connection->native);
}

bool lanepool_connection_roll_back(lanepool_connection *connection)
{
    pdo_dbh_t *handle = connection->handle;
    lanepool_pdo_state state = lanepool_connection_state(connection);

    if (state == LANEPOOL_PDO_IN_TRANSACTION) {
        lanepool_connection_try(connection, "ROLLBACK");
        handle->in_txn = false;
        state = lanepool_pdo_state_of(handle, connection->native);
    }
    return state == LANEPOOL_PDO_IDLE;
}

bool lanepool_connection_reset(const lanepool_template *template, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;

    if (connection->dialect != LP_DIALECT_POSTGRES || connection->is_unresettable ||
        !lanepool_connection_try(connection, "DISCARD ALL")) {
        return false;
    }
    lanepool_setup_forget(connection);
    connection->is_changed = false;
    connection->marks = 0;
    connection->has_foreign_ids = false;
    connection->has_leftovers = false;
    if (!run_init_sql(template, Z_OBJ(slot->value))) {
        /* A new connection will say why. */
        zend_clear_exception();
        return false;
    }
    return true;
}

static void attach(lanepool_driver *driver, lanepool_slot *slot)
{
    slot->extra = pool_of(driver)->unborn;
    pool_of(driver)->unborn = NULL;
}

/* The engine cannot take a socket that it had no descriptor to copy into. */
static bool has_socket(const lanepool_connection *connection)
{
    struct stat status;

    return fstat(connection->descriptor, &status) != 0 || S_ISSOCK(status.st_mode);
}

static void detach(lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;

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
