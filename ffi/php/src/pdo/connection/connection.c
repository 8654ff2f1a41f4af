#include "pdo/connection/connection.h"

#include "native/mysqlnd.h"
#include "pdo/errors.h"
#include "support/quiet.h"
#include "wires/client.h"
#include "wires/seam.h"

#include <Zend/zend_exceptions.h>

/* Serves the call to connect in a real PDO's constructor. */
typedef struct construction {
    lanepool_lender lender;
    lanepool_wire *wire; /* NULL to have one opened */
    bool opens;
    bool is_new;
    bool is_unfit;
} construction;

static void lend(lanepool_lender *lender, lanepool_client *client)
{
    construction *self = (construction *)lender;

    if (self->opens) {
        self->wire = lanepool_client_open(client);
        if (!self->wire || lanepool_wire_is_direct(self->wire)) {
            return;
        }
    }
    if (!client->ops->attach(client, self->wire, self->is_new)) {
        self->is_unfit = true;
        client->ops->refuse(client, LANEPOOL_LOST_AFTER_LOGIN);
    } else if (self->opens) {
        lanepool_wire_begin_session(self->wire);
    } else if (client->ops->add_setup) {
        client->ops->add_setup(client, self->wire);
    }
}

static bool is_text_or_null(const zval *value)
{
    return value && (Z_TYPE_P(value) == IS_STRING || Z_TYPE_P(value) == IS_NULL);
}

static bool ask_for_credentials(lanepool_pooled_pdo *pooled)
{
    const zval *parts[2] = {NULL, NULL};
    zval given = {0};

    lanepool_callback_call(&pooled->credentials, NULL, &given);
    for (zend_ulong i = 0; i < 2 && Z_TYPE(given) == IS_ARRAY; i++) {
        parts[i] = zend_hash_index_find_deref(Z_ARR(given), i);
    }
    if (!EG(exception) && !(is_text_or_null(parts[0]) && is_text_or_null(parts[1]))) {
        zend_type_error("Lanepool\\PDO::ATTR_POOL_CREDENTIALS must return [user, password]");
    }
    for (int i = 0; i < 2 && !EG(exception); i++) {
        zval_ptr_dtor(&pooled->login[i]);
        ZVAL_COPY(&pooled->login[i], parts[i]);
    }
    zval_ptr_dtor(&given);
    return !EG(exception);
}

void lanepool_connection_forget_login(lanepool_connection *connection)
{
    for (int i = 0; i < 2; i++) {
        pefree(connection->login[i], true);
        connection->login[i] = NULL;
    }
    connection->login_serial = 0;
}

/* A callback may give another password each time, and the object's own connections stay its own.
 * Any other connection has to match what the callback has given this object. */
static bool choose_login(lanepool_pooled_pdo *pooled, lanepool_connection *connection, bool opens)
{
    if (!lanepool_callback_is_set(&pooled->credentials)) {
        lanepool_connection_forget_login(connection);
        return true;
    }
    if (connection->login_serial == pooled->serial) {
        return true;
    }
    if ((opens || Z_ISUNDEF(pooled->login[0])) && !ask_for_credentials(pooled)) {
        return false;
    }
    lanepool_connection_forget_login(connection);
    for (int i = 0; i < 2; i++) {
        if (Z_TYPE(pooled->login[i]) == IS_STRING) {
            connection->login[i] = pestrdup(Z_STRVAL(pooled->login[i]), true);
        }
    }
    connection->login_serial = pooled->serial;
    return true;
}

static void construct(const lanepool_pooled_pdo *pooled, const lanepool_connection *connection,
                      lanepool_lender *lender, zval *pdo)
{
    lanepool_lender *outer = LANEPOOL_G(lender);
    const bool ignored_arguments = EG(exception_ignore_args);
    zval arguments[4];

    ZVAL_STR(&arguments[0], pooled->dsn);
    for (int i = 0; i < 2; i++) {
        if (connection->login[i]) {
            ZVAL_STRING(&arguments[1 + i], connection->login[i]);
        } else if (connection->login_serial) {
            ZVAL_NULL(&arguments[1 + i]);
        } else {
            ZVAL_COPY(&arguments[1 + i], i == 0 ? &pooled->username : &pooled->password);
        }
    }
    ZVAL_ARR(&arguments[3], pooled->connect_options);
    object_init_ex(pdo, lanepool_pdo.real[pooled->dialect]);

    /* The DSN may hold the password. */
    EG(exception_ignore_args) = true;
    LANEPOOL_G(lender) = lender;
    zend_try
    {
        lanepool_pdo_call(Z_OBJ_P(pdo), "__construct", NULL, 4, arguments);
    }
    zend_catch
    {
        LANEPOOL_G(lender) = NULL;
        EG(exception_ignore_args) = ignored_arguments;
        zend_bailout();
    }
    zend_end_try();
    LANEPOOL_G(lender) = outer;
    EG(exception_ignore_args) = ignored_arguments;
    zval_ptr_dtor(&arguments[1]);
    zval_ptr_dtor(&arguments[2]);
}

/* False with an exception. */
static bool describe_pdo(lanepool_connection *connection, zval *pdo)
{
    connection->handle = Z_PDO_DBH_P(pdo);
    connection->native = lanepool_databases[connection->dialect]->native_of(pdo);
    connection->is_used = false;
    connection->flags = 0;
    connection->autocommit = connection->handle->auto_commit;
    connection->attribute_version = 0;
    if (!connection->native) {
        lanepool_pdo_throw("IM001", "This PDO driver's client library cannot be asked whether a "
                                    "transaction is open, so it cannot be pooled");
    }
    return connection->native != NULL;
}

/* Throws the driver's error in any error mode. */
static bool run_init_sql(const lanepool_pooled_pdo *pooled, void *native, zend_object *pdo)
{
    zval *sql;

    php_pdo_dbh_fetch_inner(pdo)->error_mode = PDO_ERRMODE_EXCEPTION;
    ZEND_HASH_FOREACH_VAL(pooled->init_sql, sql)
    {
        lanepool_pdo_call(pdo, "exec", NULL, 1, sql);
        if (EG(exception)) {
            return false;
        }
        if (pooled->dialect == LP_DIALECT_MYSQL) {
            lanepool_mysql_skip_results(native);
        }
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

void lanepool_connection_drop_pdo(zval *pdo)
{
    lanepool_quiet quiet;
    zval dropped;

    ZVAL_COPY_VALUE(&dropped, pdo);
    ZVAL_UNDEF(pdo);
    lanepool_quiet_enter(&quiet);
    zval_ptr_dtor(&dropped);
    lanepool_quiet_leave(&quiet);
}

/* Leaves a wire idle, with what the init SQL has done. PDO would roll that back as it is freed. */
static bool keep_setup(const lanepool_connection *connection, zval *pdo)
{
    const bool is_in_step = lanepool_connection_state(connection) <= LANEPOOL_PDO_IN_TRANSACTION;

    if (is_in_step) {
        lanepool_wire_end_session(connection->base.wire);
    }
    lanepool_connection_drop_pdo(pdo);
    if (!is_in_step || !lanepool_wire_keep_setup(connection->base.wire)) {
        lanepool_pdo_throw("08006", "The connection broke, or was left in the middle of a "
                                    "statement, while it was being set up");
        return false;
    }
    return true;
}

static bool set_up(lanepool_pooled_pdo *pooled, lanepool_connection *connection, zval *pdo)
{
    construction opening = {.lender = {lend}, .opens = true, .is_new = true};
    const bool has_socket = pooled->dialect != LP_DIALECT_SQLITE;
    lp_hang_up unused;

    if (!choose_login(pooled, connection, true)) {
        return false;
    }
    if (has_socket) {
        lanepool_seam_install_for_pdo(pooled->dialect);
    }
    construct(pooled, connection, &opening.lender, pdo);
    connection->base.wire = opening.wire;
    if (EG(exception) || !describe_pdo(connection, pdo)) {
        return false;
    }
    if (has_socket && !opening.wire) {
        connection->base.wire = lanepool_wire_without_seam(lanepool_pdo_descriptor(pdo, &unused));
    }
    return run_init_sql(pooled, connection->native, Z_OBJ_P(pdo)) &&
           (!lanepool_connection_is_wire(connection) || keep_setup(connection, pdo));
}

static void abandon(lanepool_connection *connection)
{
    if (connection->base.wire) {
        lanepool_wire_close(connection->base.wire);
    }
    lanepool_connection_forget_login(connection);
    pefree(connection, true);
}

lanepool_connection *lanepool_connection_open(lanepool_pooled_pdo *pooled, zval *pdo)
{
    lanepool_connection *connection = pecalloc(1, sizeof *connection, true);
    bool is_open = false;

    connection->dialect = pooled->dialect;
    connection->setup = pooled->setup;
    zend_try
    {
        is_open = set_up(pooled, connection, pdo);
    }
    zend_catch
    {
        abandon(connection);
        zend_bailout();
    }
    zend_end_try();
    if (!is_open) {
        lanepool_connection_drop_pdo(pdo);
        abandon(connection);
        return NULL;
    }
    connection->opened_as = ++LANEPOOL_G(last_serial);
    return connection;
}

/* The session has had these already. So they are what its reset has to repeat. */
static void add_setup(const lanepool_pooled_pdo *pooled, const lanepool_connection *connection)
{
    const zval *sql;

    if (pooled->dialect == LP_DIALECT_MYSQL && !connection->autocommit) {
        lanepool_wire_add_setup(connection->base.wire,
                                (lanepool_bytes){ZEND_STRL("SET autocommit=0")});
    }
    ZEND_HASH_FOREACH_VAL(pooled->init_sql, sql)
    {
        lanepool_wire_add_setup(connection->base.wire, lanepool_bytes_of(Z_STR_P(sql)));
    }
    ZEND_HASH_FOREACH_END();
}

bool lanepool_connection_lend(lanepool_pooled_pdo *pooled, lanepool_slot *slot, bool is_new)
{
    lanepool_connection *connection = slot->extra;
    construction lending = {.lender = {lend}, .wire = connection->base.wire, .is_new = is_new};

    connection->dialect = pooled->dialect;
    connection->setup = pooled->setup;
    /* The credentials callback may fork. */
    if (!choose_login(pooled, connection, false) || slot->inherited) {
        return false;
    }
    /* A worker that has no seam must not connect beside a wire that it was sent. */
    if (!lanepool_seam_install_for_pdo(pooled->dialect)) {
        return false;
    }
    construct(pooled, connection, &lending.lender, &slot->value);
    if (lending.is_unfit && !is_new) {
        lanepool_wire_count_unmoved(lending.wire, pooled->driver->engine);
        zend_clear_exception();
        return false;
    }
    if (EG(exception) || !describe_pdo(connection, &slot->value)) {
        return false;
    }
    add_setup(pooled, connection);
    lanepool_wires_begin_pdo_session(pooled->driver, lending.wire, pooled->statement_cache);
    return true;
}
