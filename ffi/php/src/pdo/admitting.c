/* Testing an idle connection, and taking one over from an earlier template. */
#include "pooled.h"

#include <poll.h>

/* The driver's own check would reconnect, outside the budget. */
static bool answers(lanepool_connection *connection)
{
    return connection->dialect == LP_DIALECT_SQLITE ||
           (lanepool_connection_try(connection, "SELECT 1") &&
            lanepool_connection_roll_back(connection));
}

bool lanepool_connection_check(void *template, zval *pdo)
{
    _Static_assert(offsetof(lanepool_slot, value) == 0, "a hook is given its slot's own value");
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
        lanepool_template_login(template, login);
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
    uint64_t breaks = lanepool_pdo_pool_of(template->driver)->breaks;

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
