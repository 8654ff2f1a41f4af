/*
 * ATTR_POOL_SHARE: which connections may move, and the *shells* that they are put under. A shell is
 * a driver's handle that has connected once, and whose socket has gone.
 */
#include "client.h"

#include "../loop.h"

/* Workers of two releases meet during a deploy, so any change needs a new number. */
#define FACTS_VERSION 2

typedef struct facts {
    uint64_t version;
    lanepool_digest kin;
    lanepool_beliefs beliefs;
} facts;

_Static_assert(sizeof(facts) <= LP_MAX_FACTS, "the facts fit in a message");

void lanepool_connection_find_kin(const lanepool_template *template,
                                  lanepool_connection *connection, bool is_plaintext)
{
    zval values[5];

    if (connection->descriptor < 0 || !is_plaintext) {
        connection->obstacle =
            connection->descriptor < 0 ? LP_UNMOVED_UNSUPPORTED : LP_UNMOVED_ENCRYPTED;
        return;
    }
    if (!lanepool_client_examine(connection, &values[0])) {
        connection->obstacle = LP_UNMOVED_UNSUPPORTED;
    }
    ZVAL_STRINGL(&values[1], (const char *)connection->login.bytes, sizeof connection->login.bytes);
    ZVAL_STR(&values[2], template->dsn);
    ZVAL_ARR(&values[3], template->connect_options);
    ZVAL_ARR(&values[4], template->init_sql);
    connection->kin = lanepool_digest_of(values, sizeof values / sizeof *values);
    zval_ptr_dtor(&values[0]);
    zval_ptr_dtor(&values[1]);
}

/* Checking in sees to most of this. It is proved again here, since another process will rely on it.
 */
static bool is_clean(const lanepool_slot *slot)
{
    const lanepool_connection *connection = slot->extra;

    return !lanepool_slot_is_referred_to(slot) && !connection->calls &&
           !connection->reset.is_needed && !connection->reset.is_pending &&
           !connection->is_unkeepable && lanepool_client_is_at_rest(connection);
}

lp_unmoved lanepool_pdo_pack(lanepool_slot *slot, lp_facts *out)
{
    lanepool_connection *connection = slot->extra;

    /* A session that listens from the start may be sent a notification at any time. */
    if (!connection->obstacle && (connection->reset.init_flags & LP_SQL_STICKY)) {
        connection->obstacle = LP_UNMOVED_SESSION;
    }
    connection->is_packed = !connection->obstacle && is_clean(slot);
    if (!connection->is_packed) {
        return connection->obstacle ? connection->obstacle : LP_UNMOVED_SESSION;
    }
    const facts packed = {FACTS_VERSION, connection->kin, lanepool_client_beliefs(connection)};
    out->length = sizeof packed;
    memcpy(out->bytes, &packed, sizeof packed);
    lanepool_client_let_cancel(connection, false);
    return LP_MOVE;
}

void lanepool_connection_unpack(lanepool_connection *connection)
{
    connection->is_packed = false;
    lanepool_client_let_cancel(connection, true);
}

static bool read_facts(const lp_facts *given, facts *result)
{
    memcpy(result, given->bytes, sizeof *result);
    return given->length == sizeof *result && result->version == FACTS_VERSION;
}

static bool fits(const lanepool_connection *shell, const facts *arrived)
{
    const lanepool_beliefs own = lanepool_client_beliefs(shell);

    return memcmp(&shell->kin, &arrived->kin, sizeof shell->kin) == 0 &&
           memcmp(&own.fixed, &arrived->beliefs.fixed, sizeof own.fixed) == 0;
}

lp_unmoved lanepool_pdo_adopt(lanepool_driver *driver, const lp_facts *given, lp_op *op)
{
    lanepool_pdo_pool *pool = lanepool_pdo_pool_of(driver);
    lanepool_connection **link = &pool->shells;
    const zval no_object = {0};
    facts arrived;

    if (!read_facts(given, &arrived)) {
        return LP_UNMOVED_MISMATCH;
    }
    while (*link && !fits(*link, &arrived)) {
        link = &(*link)->next_shell;
    }
    lanepool_connection *shell = *link;
    if (!shell) {
        return pool->shells ? LP_UNMOVED_MISMATCH : LP_UNMOVED_NO_HANDLE;
    }
    *link = shell->next_shell;
    lanepool_client_believe(shell, &arrived.beliefs);
    shell->opened_as = 0;
    pool->unborn = shell;
    op->lease.resource = lanepool_slot_new(driver, &no_object);
    op->descriptor = shell->descriptor;
    return LP_MOVE;
}

void lanepool_shells_add(lanepool_driver *driver, lanepool_connection *connection)
{
    lanepool_pdo_pool *pool = lanepool_pdo_pool_of(driver);

    connection->packed_at = lanepool_now();
    connection->next_shell = pool->shells;
    pool->shells = connection;
    /* One more than it could use at once, for two kinds of session that take turns. */
    lanepool_shells_trim(driver, driver->config.max_size + 1, lanepool_connection_close);
}

void lanepool_shells_trim(lanepool_driver *driver, uint32_t count,
                          void (*end)(lanepool_connection *connection))
{
    lanepool_connection **link = &lanepool_pdo_pool_of(driver)->shells;
    const uint64_t idle_ms =
        driver->config.idle_timeout_ms ? driver->config.idle_timeout_ms : UINT64_MAX;
    const uint64_t now = *link ? lanepool_now() : 0;

    for (; *link && count && (now - (*link)->packed_at) / 1000000 < idle_ms; count--) {
        link = &(*link)->next_shell;
    }
    while (*link) {
        lanepool_connection *shell = *link;

        *link = shell->next_shell;
        end(shell);
    }
}
