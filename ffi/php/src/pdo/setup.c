/* A template's set-up: recording it, and bringing each connection to it. */
#include "pooled.h"

void lanepool_setup_forget(lanepool_connection *connection)
{
    pefree(connection->setup, true);
    connection->setup = NULL;
    connection->setup_count = 0;
    connection->setup_matched = 0;
}

void lanepool_setup_note(lanepool_connection *connection, lanepool_mark mark)
{
    uint32_t at = connection->setup_count++;

    connection->setup = safe_perealloc(connection->setup, at + 1, sizeof mark, 0, true);
    connection->setup[at] = mark;
}

static lanepool_mark mark_of(const zend_string *sql)
{
    lanepool_mark mark;
    zval text;

    ZVAL_STR(&text, (zend_string *)sql);
    const lanepool_digest digest = lanepool_digest_of(&text, 1);
    memcpy(mark.bytes, digest.bytes, sizeof mark.bytes);
    return mark;
}

/* Only SQL is ever compared: a connection that has had a function is not kept. */
static void note(lanepool_connection *connection, const zval *entry)
{
    lanepool_setup_note(connection, Z_TYPE_P(entry) == IS_STRING ? mark_of(Z_STR_P(entry))
                                                                 : (lanepool_mark){0});
    connection->setup_matched = connection->setup_count;
}

static bool has_next(const lanepool_connection *connection, const zend_string *sql)
{
    if (connection->setup_matched >= connection->setup_count) {
        return false;
    }
    const lanepool_mark mark = mark_of(sql);
    return memcmp(&connection->setup[connection->setup_matched], &mark, sizeof mark) == 0;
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
        lanepool_connection_note_warnings(connection, true);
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
