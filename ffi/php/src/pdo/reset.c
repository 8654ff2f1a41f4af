#include "pooled.h"

#include "mysql.h"
#include "sqlite.h"

#include <poll.h>
#include <stdatomic.h>

/* How long a connection that is being closed waits for its reset's reply to begin. */
#define ABANDON_MS 250

/* Throws the driver's error in any error mode. */
static bool run_init_sql(const lanepool_template *template, void *native, zend_object *pdo)
{
    pdo_dbh_t *handle = php_pdo_dbh_fetch_inner(pdo);
    zval *sql;

    handle->error_mode = PDO_ERRMODE_EXCEPTION;
    ZEND_HASH_FOREACH_VAL(template->init_sql, sql)
    {
        lanepool_pdo_call(pdo, "exec", NULL, 1, sql);
        if (EG(exception)) {
            return false;
        }
        if (template->dialect == LP_DIALECT_MYSQL) {
            lanepool_mysql_skip_results(native);
        }
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

/* Says whether it is all settings. */
static bool scan_init_sql(const lanepool_template *template, lanepool_reset *reset)
{
    bool is_all_settings = true;
    const zval *sql;

    ZEND_HASH_FOREACH_VAL(template->init_sql, sql)
    {
        uint32_t flags = lp_sql_scan(template->dialect, Z_STRVAL_P(sql), Z_STRLEN_P(sql));

        reset->init_flags |= flags;
        reset->init_makes_tables |=
            (flags & (LP_SQL_SESSION | LP_SQL_SETTING)) == LP_SQL_SESSION &&
            (strcasestr(Z_STRVAL_P(sql), "temp") || strcasestr(Z_STRVAL_P(sql), "attach"));
        is_all_settings = is_all_settings && (flags & LP_SQL_SETTING);
    }
    ZEND_HASH_FOREACH_END();
    return is_all_settings;
}

bool lanepool_reset_prepare(const lanepool_template *template, lanepool_connection *connection,
                            zend_object *pdo)
{
    lanepool_reset *reset = &connection->reset;
    const bool is_all_settings = scan_init_sql(template, reset);
    bool has_database = false;

    reset->autocommit = connection->handle->auto_commit;
    if (connection->dialect == LP_DIALECT_MYSQL) {
        reset->is_possible = lanepool_mysql_note_login(connection->native, reset->autocommit,
                                                       &reset->script, &has_database);
    }
    if (!run_init_sql(template, connection->native, pdo)) {
        return false;
    }
    if (connection->dialect == LP_DIALECT_MYSQL) {
        reset->is_possible =
            reset->is_possible && lanepool_mysql_note_init_sql(connection->native, has_database,
                                                               template->init_sql, &reset->script);
    } else if (connection->dialect == LP_DIALECT_POSTGRES) {
        reset->is_possible = true;
        lanepool_postgres_note_init_sql(template->init_sql, &reset->script);
        reset->target = lanepool_postgres_target(connection->native);
    } else {
        /* Ordinary SQL can undo other init SQL, as by dropping a temporary table that it made. */
        reset->is_possible = is_all_settings;
    }
    return true;
}

/* libpq reports a query in progress as a transaction, which PDO would roll back as it frees the
 * object. That would swallow the reset's reply, so meanwhile the handle has no rollback. */
static void disable_rollback(lanepool_connection *connection)
{
    /* Made once, since a handle may outlive its record. Every thread would make the same. */
    static struct pdo_dbh_methods *_Atomic without_rollback;

    if (!without_rollback) {
        struct pdo_dbh_methods *made = pemalloc(sizeof *made, true);
        struct pdo_dbh_methods *none = NULL;

        *made = *connection->handle->methods;
        made->rollback = NULL;
        if (!atomic_compare_exchange_strong(&without_rollback, &none, made)) {
            pefree(made, true);
        }
    }
    connection->reset.methods = connection->handle->methods;
    connection->handle->methods = without_rollback;
}

static void enable_rollback(lanepool_connection *connection)
{
    if (connection->reset.methods) {
        connection->handle->methods = connection->reset.methods;
        connection->reset.methods = NULL;
    }
}

bool lanepool_reset_send(lanepool_connection *connection)
{
    lanepool_reset *reset = &connection->reset;
    const uint32_t flags = reset->flags;

    /* A rollback that failed has left its SQLSTATE. */
    memcpy(connection->handle->error_code, PDO_ERR_NONE, sizeof(pdo_error_type));
    if (!lanepool_pdo_forget_error(connection->handle)) {
        return false;
    }
    if (!reset->is_needed) {
        return true;
    }
    if (!reset->is_possible || (flags & LP_SQL_STICKY)) {
        return false;
    }
    reset->is_needed = false;
    reset->flags = 0;
    connection->handle->auto_commit = reset->autocommit;
    if (connection->dialect == LP_DIALECT_SQLITE) {
        const lanepool_sqlite_counters counters = lanepool_sqlite_counts(connection->native);

        return !(flags & LP_SQL_SESSION) && counters.changes == 0 && counters.last_id == 0;
    }
    if (connection->dialect == LP_DIALECT_MYSQL) {
        reset->is_pending = lanepool_mysql_send_reset(connection->native, &reset->script);
    } else if (lanepool_postgres_send_reset(connection->native, &reset->script)) {
        reset->is_pending = true;
        disable_rollback(connection);
    }
    return reset->is_pending;
}

static bool read_reply(lanepool_connection *connection)
{
    connection->reset.is_pending = false;
    enable_rollback(connection);
    return connection->dialect == LP_DIALECT_MYSQL
               ? lanepool_mysql_read_reset(connection->native, &connection->reset.script)
               : lanepool_postgres_read_reset(connection->native);
}

bool lanepool_reset_confirm(lanepool_connection *connection)
{
    return !connection->reset.is_pending ||
           (read_reply(connection) &&
            (connection->dialect != LP_DIALECT_POSTGRES ||
             lanepool_postgres_finish_reset(connection->native, &connection->reset.script)));
}

void lanepool_reset_abandon(lanepool_connection *connection)
{
    struct pollfd socket = {.fd = connection->descriptor, .events = POLLIN};

    if (connection->reset.is_pending && poll(&socket, 1, ABANDON_MS) > 0) {
        read_reply(connection);
    }
}
