/* A template's set-up: recording it, and bringing each connection to it. */
#include "pooled.h"

void lanepool_setup_forget(lanepool_connection *connection)
{
    while (connection->setup_count) {
        zend_string *sql = connection->setup[--connection->setup_count];

        if (sql) {
            zend_string_release(sql);
        }
    }
    pefree(connection->setup, true);
    connection->setup = NULL;
    connection->setup_matched = 0;
}

/* Only SQL is ever compared: a connection that has had a function is not kept. */
static void note(lanepool_connection *connection, const zval *entry)
{
    uint32_t at = connection->setup_count++;

    connection->setup = safe_perealloc(connection->setup, at + 1, sizeof(zend_string *), 0, true);
    connection->setup[at] = Z_TYPE_P(entry) == IS_STRING
                                ? zend_string_init(Z_STRVAL_P(entry), Z_STRLEN_P(entry), true)
                                : NULL;
    connection->setup_matched = at + 1;
}

static bool has_next(const lanepool_connection *connection, const zend_string *sql)
{
    uint32_t at = connection->setup_matched;

    return at < connection->setup_count && connection->setup[at] &&
           zend_string_equals(connection->setup[at], (zend_string *)sql);
}

static bool replay(zval *pdo, const zval *entry)
{
    zval result = {0};

    if (Z_TYPE_P(entry) == IS_STRING) {
        return lanepool_connection_exec(Z_OBJ_P(pdo), Z_STR_P(entry));
    }
    /* The script has had any deprecation notice once already. */
    int reporting = EG(error_reporting);
    EG(error_reporting) &= ~E_DEPRECATED;
    lanepool_pdo_call_drivers(Z_OBJ_P(pdo), Z_STR_P(zend_hash_index_find(Z_ARR_P(entry), 0)),
                              Z_ARR_P(zend_hash_index_find(Z_ARR_P(entry), 1)), &result);
    EG(error_reporting) = reporting;
    if (Z_TYPE(result) != IS_TRUE && !EG(exception)) {
        lanepool_pdo_throw("HY000",
                           "A SQLite function could not be registered on a pooled connection");
    }
    return !EG(exception);
}

bool lanepool_setup_conform(lanepool_template *template, lanepool_slot *slot, bool exact)
{
    lanepool_connection *connection = slot->extra;
    uint32_t count = zend_hash_num_elements(template->setup);
    const zval *entry;

    if (EXPECTED(connection->setup_matched == count && connection->setup_count == count)) {
        return true;
    }
    while ((entry = zend_hash_index_find(template->setup, connection->setup_matched)) &&
           Z_TYPE_P(entry) == IS_STRING && has_next(connection, Z_STR_P(entry))) {
        connection->setup_matched++;
    }
    bool has_another = connection->setup_matched < connection->setup_count && (entry || exact);
    if (has_another && !lanepool_connection_reset(template, slot)) {
        return false;
    }
    while ((entry = zend_hash_index_find(template->setup, connection->setup_matched))) {
        zval held;

        ZVAL_COPY(&held, entry);
        connection->calls++;
        bool replayed = replay(&slot->value, &held);
        connection->calls--;
        note(connection, &held);
        zval_ptr_dtor(&held);
        if (!replayed) {
            return false;
        }
    }
    return true;
}

bool lanepool_is_setup(lanepool_session *session, uint32_t flags)
{
    lanepool_template *template = session->template;

    template->setup_is_open = template->setup_is_open && (flags & LP_SQL_SETTING) &&
                              session->task->serial == template->constructing_task;
    return template->setup_is_open;
}

bool lanepool_setup_connect(lanepool_session *session, const zend_string *sql, uint32_t flags,
                            bool *has_had)
{
    if (!lanepool_session_connect(session, false)) {
        return false;
    }
    *has_had = session->slot && !(flags & LP_SQL_PLACEHOLDERS) &&
               has_next(lanepool_session_connection(session), sql);
    return *has_had || lanepool_session_connect(session, true);
}

void lanepool_setup_add(lanepool_session *session, zval *entry)
{
    lanepool_connection *connection = lanepool_session_connection(session);

    zend_hash_next_index_insert(session->template->setup, entry);
    if (connection && connection->setup_matched < connection->setup_count) {
        connection->setup_matched++;
    } else if (connection) {
        note(connection, entry);
    }
}
