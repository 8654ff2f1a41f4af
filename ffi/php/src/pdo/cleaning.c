/* Making a connection fit for its next task: SQL of our own, a rollback, a reset. */
#include "pooled.h"

#include <Zend/zend_exceptions.h>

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

bool lanepool_connection_initialize(const lanepool_template *template, zend_object *pdo)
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
    if (!lanepool_connection_initialize(template, Z_OBJ(slot->value))) {
        /* A new connection will say why. */
        zend_clear_exception();
        return false;
    }
    return true;
}
