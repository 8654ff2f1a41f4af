/*
 * ATTR_POOL_SHARE: which connections may move, and the *shells* that they are put under. A shell is
 * a driver's handle that has connected once, and whose socket has gone.
 */
#include "client.h"

#include "../loop.h"

/* Workers of two releases meet during a deploy, so any change needs a new number. */
#define FACTS_VERSION 1
#define MOST_SETUP 28

typedef struct facts {
    uint32_t version;
    uint32_t setup_count;
    lanepool_digest kin;
    lanepool_beliefs beliefs;
    lanepool_mark setup[MOST_SETUP];
} facts;

_Static_assert(sizeof(facts) == LP_MAX_FACTS, "the facts fill a parcel, with no padding");

static size_t length_of(uint32_t setup_count)
{
    return offsetof(facts, setup) + setup_count * sizeof(lanepool_mark);
}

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
    } else if (connection->dialect == LP_DIALECT_POSTGRES &&
               (connection->init_flags & LP_SQL_STICKY)) {
        connection->obstacle = LP_UNMOVED_SESSION;
    }
    ZVAL_STRINGL(&values[1], (const char *)connection->login.bytes, sizeof connection->login.bytes);
    ZVAL_STR(&values[2], template->dsn);
    ZVAL_ARR(&values[3], template->connect_options);
    ZVAL_ARR(&values[4], template->init_sql);
    connection->kin = lanepool_digest_of(values, sizeof values / sizeof *values);
    zval_ptr_dtor(&values[0]);
    zval_ptr_dtor(&values[1]);
}

void lanepool_connection_note_warnings(lanepool_connection *connection, bool is_unseen)
{
    connection->has_warnings |= connection->dialect == LP_DIALECT_MYSQL &&
                                (is_unseen || lanepool_client_was_warned(connection));
}

/* MariaDB keeps them until a statement names a table. */
static bool drop_warnings(lanepool_connection *connection)
{
    connection->has_warnings =
        connection->has_warnings &&
        !lanepool_connection_try(connection, "DO (SELECT 1 FROM (SELECT 1) AS t)");
    return !connection->has_warnings;
}

/* A release sees to most of this. It is proved again here, since another process will rely on it.
 */
static bool is_clean(const lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;
    bool is_used = Z_TYPE(slot->value) == IS_OBJECT && GC_REFCOUNT(Z_OBJ(slot->value)) > 1;

    return !is_used && !connection->calls && !connection->is_changed &&
           !connection->is_unkeepable && connection->setup_count <= MOST_SETUP &&
           lanepool_client_is_at_rest(connection) && drop_warnings(connection) &&
           lanepool_connection_drop_statements(connection) &&
           lanepool_client_is_at_rest(connection);
}

lp_unmoved lanepool_pdo_pack(lanepool_slot *slot, lp_facts *out)
{
    lanepool_connection *connection = slot->extra;
    facts packed;

    connection->is_packed = !connection->obstacle && is_clean(slot);
    if (!connection->is_packed) {
        return connection->obstacle ? connection->obstacle : LP_UNMOVED_SESSION;
    }
    packed.version = FACTS_VERSION;
    packed.setup_count = connection->setup_count;
    packed.kin = connection->kin;
    packed.beliefs = lanepool_client_beliefs(connection);
    for (uint32_t i = 0; i < connection->setup_count; i++) {
        packed.setup[i] = connection->setup[i];
    }
    out->length = (uint32_t)length_of(packed.setup_count);
    memcpy(out->bytes, &packed, out->length);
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
    memset(result, 0, offsetof(facts, setup));
    memcpy(result, given->bytes, given->length);
    return result->version == FACTS_VERSION && result->setup_count <= MOST_SETUP &&
           given->length == length_of(result->setup_count);
}

static bool fits(const lanepool_connection *shell, const facts *arrived)
{
    const lanepool_beliefs own = lanepool_client_beliefs(shell);

    return memcmp(&shell->kin, &arrived->kin, sizeof shell->kin) == 0 &&
           memcmp(&own.fixed, &arrived->beliefs.fixed, sizeof own.fixed) == 0;
}

/* From here on it is like a connection that another task has had: its set-up is compared with the
 * template's before any use, and its last ids are foreign. */
static void inherit(lanepool_connection *shell, const facts *arrived)
{
    lanepool_client_believe(shell, &arrived->beliefs);
    lanepool_setup_forget(shell);
    for (uint32_t i = 0; i < arrived->setup_count; i++) {
        lanepool_setup_note(shell, arrived->setup[i]);
    }
    shell->token = ++LANEPOOL_G(last_serial);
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
    inherit(shell, &arrived);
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
