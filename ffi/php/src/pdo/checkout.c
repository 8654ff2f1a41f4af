/* Lending a connection that is as good as new, and taking it back. */
#include "pooled.h"

#include "mysql.h"
#include "quiet.h"
#include "sqlite.h"

#include <poll.h>
#include <sys/socket.h>

/* The driver's own check would reconnect, outside the budget. */
static bool answers(const lanepool_connection *connection)
{
    if (connection->dialect == LP_DIALECT_POSTGRES) {
        return lanepool_postgres_ping(connection->native);
    }
    return connection->dialect == LP_DIALECT_SQLITE || lanepool_mysql_ping(connection->native);
}

bool lanepool_connection_check(void *template, zval *pdo)
{
    _Static_assert(offsetof(lanepool_slot, value) == 0, "a hook is given its slot's own value");
    lanepool_connection *connection = ((lanepool_slot *)pdo)->extra;

    lanepool_connection_unpack(connection);
    return lanepool_reset_confirm(connection) && answers(connection);
}

/* MySQL says nothing to an idle client except as it closes. PostgreSQL may also send a notice. */
bool lanepool_connection_is_open(lanepool_connection *connection)
{
    struct pollfd socket = {.fd = connection->descriptor, .events = POLLIN};

    if (connection->dialect == LP_DIALECT_SQLITE) {
        return !lanepool_sqlite_file_has_moved(connection->native);
    }
    bool is_quiet = poll(&socket, 1, 0) == 0;
    if (connection->dialect == LP_DIALECT_MYSQL) {
        return is_quiet && !lanepool_mysql_last_reply(connection->native).has_unread_input;
    }
    return is_quiet || answers(connection);
}

/* An earlier request's connection has lost its object. */
static void wrap(lanepool_slot *slot, pdo_dbh_t *handle)
{
    object_init_ex(&slot->value, lanepool_pdo.pdo);
    efree(Z_PDO_DBH_P(&slot->value));
    Z_PDO_OBJECT_P(&slot->value)->inner = handle;
    handle->refcount++;
}

/* Makes an earlier template's connection this one's. */
static bool take_over(lanepool_template *template, lanepool_connection *connection)
{
    zval login[2];

    if (!template->has_login) {
        lanepool_template_login(template, login);
        zval_ptr_dtor(&login[0]);
        zval_ptr_dtor(&login[1]);
    }
    if (!template->has_login ||
        memcmp(&template->login, &connection->login, sizeof template->login) != 0 ||
        !lanepool_attributes_restore(connection)) {
        return false;
    }
    connection->template_serial = template->serial;
    return true;
}

/* False if the connection is unfit, perhaps with an exception. */
static bool make_ready(lanepool_template *template, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;
    uint64_t breaks = lanepool_pdo_pool_of(template->driver)->breaks;

    if (UNEXPECTED(Z_ISUNDEF(slot->value))) {
        wrap(slot, connection->handle);
    }
    if (UNEXPECTED(connection->template_serial != template->serial) &&
        !take_over(template, connection)) {
        return false;
    }
    /* The credentials callback may have forked. */
    if (slot->inherited || !lanepool_reset_confirm(connection) ||
        !lanepool_connection_is_open(connection)) {
        return false;
    }
    /* Whatever broke another connection may have broken this one. */
    if (UNEXPECTED(connection->breaks_seen != breaks) && !answers(connection)) {
        return false;
    }
    connection->breaks_seen = breaks;
    if (connection->dialect == LP_DIALECT_POSTGRES) {
        if (!lanepool_postgres_satisfies(connection->native, connection->reset.target)) {
            return false;
        }
        lanepool_postgres_drop_notifications(connection->native);
    }
    return true;
}

lanepool_slot *lanepool_check_out(lanepool_template *template)
{
    lanepool_driver *driver = template->driver;
    lanepool_slot *slot;

    while (!EG(exception)) {
        lanepool_reservations_make_room(driver);
        const uint64_t before = LANEPOOL_G(last_serial);
        lp_status status = lanepool_acquire(driver, template->timeout_ms, &slot);
        if (status != LP_OK) {
            if (!EG(exception)) {
                lanepool_pdo_throw_refusal(template, status);
            }
            break;
        }
        lanepool_connection *connection = slot->extra;
        /* One that was opened for this very call is lent as it is, like a plain PDO's. Otherwise a
         * server that fails every test would be connected to without end. */
        bool is_new = connection->opened_as > before;

        connection->loan = LANEPOOL_LEASED;
        connection->opened_as = 0;
        lanepool_connection_unpack(connection);
        if (is_new || make_ready(template, slot)) {
            lanepool_attributes_copy_pdos(template, connection->handle);
            return slot;
        }
        lanepool_connection_discard(driver, slot);
    }
    return NULL;
}

void lanepool_connection_discard(lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;
    lp_hang_up unused = {0};

    connection->loan = LANEPOOL_NOT_LENT;
    /* Whatever still has the PDO must not go on outside the budget. A client that has seen the
     * break has closed its socket, and the number may be another's by now. */
    if (lanepool_slot_is_referred_to(slot) && !slot->inherited && connection->descriptor >= 0 &&
        lanepool_pdo_descriptor(&slot->value, true, &unused) == connection->descriptor) {
        shutdown(connection->descriptor, SHUT_RDWR);
    }
    lanepool_discard(driver, slot);
}

/* Waits for the rollback, as a plain PDO does when it is freed: the script's next statement, on any
 * connection, may need the locks. False if the connection cannot be reset. */
static bool roll_back(const lanepool_connection *connection)
{
    lanepool_pdo_state state = lanepool_pdo_state_of(connection->handle, connection->native);
    lanepool_quiet quiet;

    if (state == LANEPOOL_PDO_IN_TRANSACTION) {
        lanepool_quiet_enter(&quiet);
        connection->handle->methods->rollback(connection->handle);
        lanepool_quiet_leave(&quiet);
        connection->handle->in_txn = false;
        state = lanepool_pdo_state_of(connection->handle, connection->native);
    }
    /* MySQL's reset also ends what a ROLLBACK does not: an XA transaction, or a chained one. */
    return state == LANEPOOL_PDO_IDLE ||
           (state == LANEPOOL_PDO_IN_TRANSACTION && connection->dialect == LP_DIALECT_MYSQL);
}

void lanepool_check_in(lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;
    /* An idle connection may be sent to another worker at any time, so its reply must be read. */
    bool may_move = (driver->config.flags & LP_STEP_MOVE) && !connection->obstacle;

    if (!slot->inherited && !connection->calls &&
        (!connection->reset.is_needed || roll_back(connection)) &&
        !lanepool_slot_is_referred_to(slot) && lanepool_reset_send(connection) &&
        (!may_move || lanepool_reset_confirm(connection))) {
        connection->loan = LANEPOOL_NOT_LENT;
        lanepool_release(driver, slot);
    } else {
        lanepool_connection_discard(driver, slot);
    }
}
