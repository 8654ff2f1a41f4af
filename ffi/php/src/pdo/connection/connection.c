#include "pdo/connection/connection.h"

#include "native/mysqlnd.h"
#include "pdo/connection/cancel.h"
#include "pdo/connection/suspension.h"
#include "pdo/errors.h"
#include "support/clock.h"
#include "support/quiet.h"
#include "wires/orphans.h"
#include "wires/rollback.h"
#include "wires/seam.h"
#include "wires/silence.h"

#include <Zend/zend_exceptions.h>

/* Serves the call to connect in a real PDO's constructor. */
typedef struct construction {
    lanepool_lender lender;
    lanepool_pooled_pdo *pooled;
    lanepool_connection *connection; /* whose wire it opens or lends */
    zval *pdo;
    bool opens;
    bool is_new;
    bool is_unfit;
    bool is_set_up;
} construction;

static void lend(lanepool_lender *lender, lanepool_client *client)
{
    construction *self = (construction *)lender;
    lanepool_wire **wire = &self->connection->base.wire;

    lanepool_login_hide_dsn();
    if (self->opens) {
        *wire = lanepool_client_open(client);
        self->pooled->driver->heard_server_is_full = client->is_server_full;
        if (!*wire || lanepool_wire_is_direct(*wire)) {
            return;
        }
    }
    if (!client->ops->attach(client, *wire, self->is_new)) {
        self->is_unfit = true;
        client->ops->refuse(client, LANEPOOL_LOST_AFTER_LOGIN);
    } else if (self->opens) {
        lanepool_wire_begin_session(*wire);
    } else if (client->ops->add_setup) {
        client->ops->add_setup(client, *wire);
    }
}

static void construct(void *data)
{
    construction *self = data;

    lanepool_login_construct(self->pooled, &self->connection->login, &self->lender, self->pdo);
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

static void connect_and_set_up(void *data)
{
    construction *self = data;
    lanepool_connection *connection = self->connection;
    lp_hang_up unused;

    construct(self);
    if (EG(exception) || !describe_pdo(connection, self->pdo)) {
        return;
    }
    if (connection->dialect != LP_DIALECT_SQLITE && !connection->base.wire) {
        connection->base.wire =
            lanepool_wire_without_seam(lanepool_pdo_descriptor(self->pdo, &unused));
    }
    self->is_set_up =
        run_init_sql(self->pooled, connection->native, Z_OBJ_P(self->pdo)) &&
        (!lanepool_connection_is_wire(connection) || keep_setup(connection, self->pdo));
}

static bool set_up(lanepool_pooled_pdo *pooled, lanepool_connection *connection, zval *pdo)
{
    construction opening = {{lend}, pooled, connection, pdo, .opens = true, .is_new = true};

    if (!lanepool_login_choose(pooled, &connection->login, true)) {
        pooled->driver->was_interrupted = false;
        return false;
    }
    if (pooled->dialect != LP_DIALECT_SQLITE) {
        lanepool_seam_install_for_pdo(pooled->dialect);
    }
    const uint64_t deadline = lanepool_login_deadline(pooled->driver);
    if (pooled->dialect == LP_DIALECT_MYSQL &&
        (deadline || (pooled->suspends && LANEPOOL_G(loop).may_exist))) {
        lanepool_seam_hook_mysql_logins();
    }
    const bool was_interrupted = !lanepool_with_own_waits(lanepool_pooled_pdo_suspends(pooled),
                                                          deadline, connect_and_set_up, &opening);
    /* The init SQL may be running, and the server would count its session until that ends. */
    if (was_interrupted && connection->native && lanepool_connection_is_wire(connection)) {
        lanepool_cancel_and_block(pooled, connection, lanepool_now() + LANEPOOL_LONGEST_CANCEL_NS);
    }
    pooled->driver->was_interrupted = was_interrupted && lanepool_ms_until(deadline) != 0;
    return opening.is_set_up && !EG(exception);
}

static void abandon(lanepool_connection *connection)
{
    if (connection->base.wire) {
        lanepool_wire_close(connection->base.wire);
    }
    lanepool_login_forget(&connection->login);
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
    construction lending = {{lend}, pooled, connection, &slot->value, .is_new = is_new};

    connection->dialect = pooled->dialect;
    connection->setup = pooled->setup;
    /* The credentials callback may fork. */
    if (!lanepool_login_choose(pooled, &connection->login, false) || slot->inherited) {
        return false;
    }
    /* A worker that has no seam must not connect beside a wire that it was sent. */
    if (!lanepool_seam_install_for_pdo(pooled->dialect)) {
        return false;
    }
    lanepool_wire_sign_permit(pooled->driver, slot);
    if (!lanepool_with_own_waits(lanepool_pooled_pdo_suspends(pooled), 0, construct, &lending)) {
        return false;
    }
    if (lending.is_unfit && !is_new) {
        lanepool_wire_count_unmoved(connection->base.wire, pooled->driver->engine);
        zend_clear_exception();
        return false;
    }
    if (EG(exception) || !describe_pdo(connection, &slot->value)) {
        return false;
    }
    add_setup(pooled, connection);
    lanepool_limit_last_rollback(connection->handle);
    lanepool_suspension_begin_loan(connection, pooled);
    lanepool_wires_begin_pdo_session(pooled->driver, connection->base.wire,
                                     pooled->statement_cache);
    return true;
}
