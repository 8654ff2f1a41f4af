#include "pdo/connection/checkout.h"

#include "loop/flows.h"
#include "native/sqlite.h"
#include "pdo/connection/activity.h"
#include "pdo/errors.h"

#include <sys/socket.h>

bool lanepool_connection_is_open(const lanepool_connection *connection)
{
    return connection->base.wire ? lanepool_wire_is_quiet(connection->base.wire)
                                 : !lanepool_sqlite_file_has_moved(connection->native);
}

lanepool_slot *lanepool_check_out(lanepool_pooled_pdo *pooled)
{
    lanepool_driver *driver = pooled->driver;
    lanepool_slot *slot;

    while (!EG(exception)) {
        const uint64_t before = LANEPOOL_G(last_serial);
        lp_status status =
            lanepool_acquire_for(driver, pooled->timeout_ms, lanepool_current_flow_key(), &slot);
        if (status != LP_OK) {
            if (!EG(exception)) {
                lanepool_pdo_throw_refusal(pooled, status);
            }
            break;
        }
        lanepool_connection *connection = slot->extra;
        /* One that was opened for this very call is lent as it is, like a plain PDO's. Otherwise a
         * server that fails every test would be connected to without end. */
        const bool is_new = connection->opened_as > before;

        connection->loan = LANEPOOL_LEASED;
        connection->opened_as = 0;
        if (!lanepool_connection_is_wire(connection) ||
            lanepool_connection_lend(pooled, slot, is_new)) {
            lanepool_activity_begin_loan(driver, slot);
            return slot;
        }
        lanepool_connection_drop_pdo(&slot->value);
        lanepool_connection_discard(driver, slot);
    }
    return NULL;
}

/* Whether the slot's PDO can be freed without waiting for a reply that may never end. As the
 * request ends, PHP has freed it already. */
static bool may_drop_pdo(const lanepool_slot *slot)
{
    const lanepool_connection *connection = slot->extra;

    return !slot->inherited &&
           (Z_ISUNDEF(slot->value) || (!connection->calls && !lanepool_slot_is_referred_to(slot) &&
                                       lanepool_connection_state(connection) != LANEPOOL_PDO_BUSY));
}

void lanepool_connection_discard(lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;
    lp_hang_up unused = {0};

    connection->loan = LANEPOOL_NOT_LENT;
    if (may_drop_pdo(slot)) {
        /* This waits for the rollback, since the script's next statement may need the locks. */
        lanepool_connection_drop_pdo(&slot->value);
    } else if (!slot->inherited && !lanepool_connection_is_wire(connection)) {
        /* Whatever still has the PDO must not go on outside the budget. */
        const int descriptor = lanepool_pdo_descriptor(&slot->value, &unused);

        if (descriptor >= 0) {
            shutdown(descriptor, SHUT_RDWR);
        }
    }
    lanepool_discard(driver, slot);
}

/* A connection that keeps its PDO cannot be reset, so it stays only if it is unchanged. */
static bool is_unchanged(const lanepool_connection *connection)
{
    if (lanepool_pdo_remembers_error(connection->handle) ||
        lanepool_connection_state(connection) != LANEPOOL_PDO_IDLE) {
        return false;
    }
    if (!connection->is_used || connection->dialect != LP_DIALECT_SQLITE) {
        return !connection->is_used;
    }
    const lanepool_reply reply = lanepool_connection_reply(connection);
    /* Ordinary SQL can undo other init SQL, as by dropping a temporary table that it made. */
    return connection->setup.is_all_settings && !(connection->flags & LP_SQL_SESSION) &&
           reply.sqlite_changes == 0 && reply.last_id == 0;
}

static void roll_back_sqlite(const lanepool_connection *connection)
{
    if (lanepool_connection_state(connection) == LANEPOOL_PDO_IN_TRANSACTION) {
        connection->handle->methods->rollback(connection->handle);
        connection->handle->in_txn = false;
    }
}

/* PDO rolls back as it is freed, and blocks for that. Under a scheduler the rollback is left to the
 * reset, whose reply the next borrower awaits. */
static void drop_pdo_before_reset(lanepool_slot *slot)
{
    const lanepool_connection *connection = slot->extra;
    struct pdo_dbh_methods methods;

    if (LANEPOOL_G(loop).scheduler && connection->suspension.pooled && !Z_ISUNDEF(slot->value)) {
        methods = *connection->handle->methods;
        methods.rollback = NULL;
        connection->handle->methods = &methods;
    }
    lanepool_connection_drop_pdo(&slot->value);
}

void lanepool_check_in(lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;

    if (!may_drop_pdo(slot)) {
        lanepool_connection_discard(driver, slot);
        return;
    }
    connection->loan = LANEPOOL_NOT_LENT;
    if (!connection->base.wire) {
        roll_back_sqlite(connection);
    }
    if (!lanepool_connection_is_wire(connection) && !Z_ISUNDEF(slot->value) &&
        is_unchanged(connection)) {
        connection->is_used = false;
        connection->flags = 0;
        connection->handle->auto_commit = connection->autocommit;
        lanepool_release(driver, slot);
    } else if (connection->base.wire) {
        drop_pdo_before_reset(slot);
        lanepool_wire_give_back(driver, slot);
    } else {
        lanepool_connection_discard(driver, slot);
    }
}
