#include "mysql.h"

#if __has_include(<ext/mysqlnd/mysqlnd.h>)

#include "quiet.h"

#include <ext/mysqlnd/mysqlnd.h>

/* A query without rows sets FOUND_ROWS() to 0, and a SET does so for ROW_COUNT(). */
#define FIND_NO_ROWS "SELECT 1 FROM DUAL WHERE 0"
#define CHANGE_NOTHING "SET sql_warnings=@@sql_warnings"

static MYSQLND_CONN_DATA *data_of(const void *native)
{
    return ((const MYSQLND *)native)->data;
}

/* Sends a command without reading its reply. mysqlnd goes on believing that it is idle. */
static bool send_command(MYSQLND_CONN_DATA *data, int kind, const char *text, size_t length)
{
    MYSQLND_PROTOCOL_PAYLOAD_DECODER_FACTORY *protocol = data->payload_decoder_factory;

    return protocol->m.send_command(protocol, kind, (const zend_uchar *)text, length, true,
                                    &data->state, data->error_info, data->upsert_status,
                                    data->stats, data->m->send_close, data) == PASS;
}

/* Reads a result set. Its rows are added to `rows`, unless that is NULL. */
static bool read_rows(MYSQLND_CONN_DATA *data, zval *rows)
{
    MYSQLND_RES *result = data->m->store_result(data);
    zval row;

    while (result && rows) {
        mysqlnd_fetch_into(result, MYSQLND_FETCH_NUM, &row);
        if (Z_TYPE(row) != IS_ARRAY) {
            break;
        }
        add_next_index_zval(rows, &row);
    }
    if (result) {
        mysqlnd_free_result(result, true);
    }
    return result != NULL;
}

/* Reads the results that follow a result's header. */
static bool read_results(MYSQLND_CONN_DATA *data, zval *rows)
{
    while (data->state.state != CONN_FETCHING_DATA || read_rows(data, rows)) {
        if (data->state.state != CONN_NEXT_RESULT_PENDING) {
            return data->state.state == CONN_READY;
        }
        if (data->m->next_result(data) != PASS) {
            break;
        }
    }
    return false;
}

void lanepool_mysql_skip_results(void *native)
{
    read_results(data_of(native), NULL);
}

/* Reads the whole reply to the oldest command that has had none. */
static bool read_reply(MYSQLND_CONN_DATA *data, zval *rows)
{
    if (data->state.state != CONN_READY) {
        return false;
    }
    /* Packets are numbered from 0 in each command, and the command itself was one packet. */
    data->protocol_frame_codec->data->packet_no = 1;
    data->protocol_frame_codec->data->compressed_envelope_packet_no = 1;
    data->state.state = CONN_QUERY_SENT;
    bool succeeded = data->m->reap_query(data) == PASS && read_results(data, rows);
    /* The reply's message is in the request's memory, and this may be after PDO has dropped that.
     */
    data->m->end_psession(data);
    return succeeded;
}

/* Sets `rows` to a list of lists, which the caller frees in any case. NULL drops them. */
static bool ask(MYSQLND_CONN_DATA *data, const char *sql, zval *rows)
{
    lanepool_quiet quiet;

    if (rows) {
        array_init(rows);
    }
    lanepool_quiet_enter(&quiet);
    bool succeeded = send_command(data, COM_QUERY, sql, strlen(sql)) && read_reply(data, rows);
    lanepool_quiet_leave(&quiet);
    return succeeded && (!rows || zend_hash_num_elements(Z_ARR_P(rows)) > 0);
}

/* Follows a question on a new connection, so that its first borrower finds no row counts. */
static bool clear_row_counts(MYSQLND_CONN_DATA *data)
{
    lanepool_quiet quiet;

    lanepool_quiet_enter(&quiet);
    bool succeeded = send_command(data, COM_QUERY, ZEND_STRL(FIND_NO_ROWS)) &&
                     send_command(data, COM_QUERY, ZEND_STRL(CHANGE_NOTHING)) &&
                     read_reply(data, NULL) && read_reply(data, NULL);
    lanepool_quiet_leave(&quiet);
    return succeeded;
}

/* NULL for SQL's NULL, for an empty text, and where there is no such column. */
static const zend_string *text_in(const zval *row, zend_ulong column)
{
    const zval *value = row ? zend_hash_index_find(Z_ARR_P(row), column) : NULL;

    return value && Z_TYPE_P(value) == IS_STRING && Z_STRLEN_P(value) ? Z_STR_P(value) : NULL;
}

static const zend_string *first_text(const zval *rows, zend_ulong column)
{
    return text_in(zend_hash_index_find(Z_ARR_P(rows), 0), column);
}

static void add_text(lanepool_script *script, int kind, const zend_string *text)
{
    if (text) {
        lanepool_script_add(script, kind, ZSTR_VAL(text), ZSTR_LEN(text));
    }
}

static void add_sql(lanepool_script *script, const char *sql)
{
    lanepool_script_add(script, COM_QUERY, sql, strlen(sql));
}

/* The server does not run init_connect for an account that has one of these. */
static bool exempts_from_init_connect(const zend_string *grant)
{
    static const char *const privileges[] = {"ALL PRIVILEGES", "SUPER", "CONNECTION_ADMIN",
                                             "CONNECTION ADMIN"};
    const char *end = grant ? strstr(ZSTR_VAL(grant), " ON *.* TO ") : NULL;

    for (size_t i = 0; end && i < sizeof privileges / sizeof *privileges; i++) {
        if (zend_memnstr(ZSTR_VAL(grant), privileges[i], strlen(privileges[i]), end)) {
            return true;
        }
    }
    return false;
}

/* A reset undoes what init_connect did, and does not run it again. */
static bool note_init_connect(MYSQLND_CONN_DATA *data, const zend_string *sql,
                              lanepool_script *script)
{
    bool is_exempt = false;
    const zval *row;
    zval grants;

    if (!sql) {
        return true;
    }
    bool is_known = ask(data, "SHOW GRANTS", &grants);
    ZEND_HASH_FOREACH_VAL(Z_ARR(grants), row)
    {
        is_exempt |= exempts_from_init_connect(text_in(row, 0));
    }
    ZEND_HASH_FOREACH_END();
    zval_ptr_dtor(&grants);
    add_text(script, COM_QUERY, is_exempt ? NULL : sql);
    return is_known;
}

/*
 * A reset keeps the borrower's database, role and FOUND_ROWS(), and gives every variable its global
 * value, even one that the login had set. So the server is asked for the statements that restore
 * those.
 */
#define KEEP(variable) "CONCAT('" variable "=',QUOTE(@@" variable "))"
#define IF_OWN(variable, statement) "IF(@@" variable "=@@global." variable ",NULL," statement ")"
#define ASK_LOGIN(more_variables, role)                                                            \
    "SELECT CONCAT('SET ',CONCAT_WS(','," KEEP("character_set_client") "," KEEP(                   \
        "character_set_results") "," KEEP("collation_connection") "," IF_OWN("sql_mode",           \
                                                                             KEEP("sql_mode"))     \
        more_variables "))," role ",DATABASE(),@@init_connect"

static const char *login_question(const MYSQLND_CONN_DATA *data)
{
    if (strstr(data->server_version, "MariaDB")) {
        return ASK_LOGIN(
            "," IF_OWN("max_statement_time", "CONCAT('max_statement_time=',@@max_statement_time)"),
            "CONCAT('SET ROLE ',IF(CURRENT_ROLE() IS NULL,'NONE',QUOTE(CURRENT_ROLE())))");
    }
    bool has_roles = data->m->get_server_version(data) >= 80000;
    return has_roles ? ASK_LOGIN("", "CONCAT('SET ROLE ',CURRENT_ROLE())") : ASK_LOGIN("", "NULL");
}

bool lanepool_mysql_note_login(void *native, bool autocommit, lanepool_script *script,
                               bool *has_database)
{
    MYSQLND_CONN_DATA *data = data_of(native);
    zval rows;

    bool is_known = ask(data, login_question(data), &rows);
    lanepool_script_add(script, COM_RESET_CONNECTION, "", 0);
    add_sql(script, FIND_NO_ROWS);
    add_text(script, COM_QUERY, first_text(&rows, 0));
    add_text(script, COM_QUERY, first_text(&rows, 1));
    add_text(script, COM_INIT_DB, first_text(&rows, 2));
    *has_database = first_text(&rows, 2) != NULL;
    is_known = is_known && note_init_connect(data, first_text(&rows, 3), script);
    zval_ptr_dtor(&rows);

    for (unsigned int i = 0; i < data->options->num_commands; i++) {
        add_sql(script, data->options->init_commands[i]);
    }
    if (!autocommit) {
        add_sql(script, "SET autocommit=0");
    }
    return is_known && clear_row_counts(data);
}

bool lanepool_mysql_note_init_sql(void *native, bool had_database, HashTable *init_sql,
                                  lanepool_script *script)
{
    const zval *sql;
    zval rows;

    ZEND_HASH_FOREACH_VAL(init_sql, sql)
    {
        add_text(script, COM_QUERY, Z_STR_P(sql));
    }
    ZEND_HASH_FOREACH_END();
    /* Without autocommit even a read opens a transaction, whose snapshot and locks would stay while
     * the connection is idle. */
    const unsigned int status = data_of(native)->upsert_status->server_status;
    if ((status & SERVER_STATUS_IN_TRANS) && !(status & SERVER_STATUS_AUTOCOMMIT)) {
        add_sql(script, "COMMIT");
        if (!ask(data_of(native), "COMMIT", NULL)) {
            return false;
        }
    }
    if (had_database) {
        return true;
    }
    /* No command leaves a database. If a borrower has chosen one, this fails the reset, since 2 is
     * no boolean. */
    bool is_known = ask(data_of(native), "SELECT DATABASE()", &rows);
    if (!first_text(&rows, 0)) {
        add_sql(script, "SET sql_warnings=IF(DATABASE() IS NULL,@@sql_warnings,2)");
    }
    zval_ptr_dtor(&rows);
    return is_known && clear_row_counts(data_of(native));
}

bool lanepool_mysql_send_reset(void *native, const lanepool_script *script)
{
    MYSQLND_CONN_DATA *data = data_of(native);
    lanepool_quiet quiet;
    bool is_sent = true;

    lanepool_quiet_enter(&quiet);
    for (uint32_t i = 0; is_sent && i < script->count; i++) {
        const lanepool_command *command = &script->commands[i];

        is_sent =
            send_command(data, command->kind, ZSTR_VAL(command->text), ZSTR_LEN(command->text));
    }
    lanepool_quiet_leave(&quiet);
    /* Otherwise PDO could send a ROLLBACK as it frees the object, and read one of these replies. */
    data->upsert_status->server_status &= ~SERVER_STATUS_IN_TRANS;
    return is_sent;
}

bool lanepool_mysql_read_reset(void *native, const lanepool_script *script)
{
    lanepool_quiet quiet;
    bool succeeded = true;

    lanepool_quiet_enter(&quiet);
    for (uint32_t i = 0; i < script->count; i++) {
        succeeded &= read_reply(data_of(native), NULL);
    }
    lanepool_quiet_leave(&quiet);
    return succeeded;
}

/* Asks without changing what the client reports, such as its last id. */
static bool ask_aside(MYSQLND_CONN_DATA *data, const char *sql, zval *rows)
{
    const MYSQLND_UPSERT_STATUS status = *data->upsert_status;
    bool succeeded = ask(data, sql, rows);

    *data->upsert_status = status;
    return succeeded;
}

bool lanepool_mysql_ping(void *native)
{
    return ask_aside(data_of(native), CHANGE_NOTHING, NULL);
}

bool lanepool_mysql_has_last_id(void *native)
{
    zval rows;
    bool has_one = ask_aside(data_of(native), "SELECT 1 FROM DUAL WHERE LAST_INSERT_ID()", &rows);

    zval_ptr_dtor(&rows);
    return has_one;
}

lanepool_mysql_reply lanepool_mysql_last_reply(const void *native)
{
    const MYSQLND_CONN_DATA *data = data_of(native);
    const MYSQLND_UPSERT_STATUS *status = data->upsert_status;
    const php_stream *stream = data->vio->data->stream;

    return (lanepool_mysql_reply){
        .last_id = status->last_insert_id,
        .changed_rows = data->last_query_type != QUERY_SELECT && (int64_t)status->affected_rows > 0,
        .has_warnings = status->warning_count > 0,
        .has_rows = data->last_query_type == QUERY_SELECT,
        .is_streaming = data->state.state == CONN_FETCHING_DATA,
        .has_more = status->server_status & SERVER_MORE_RESULTS_EXISTS,
        .hides_transaction = !(status->server_status & SERVER_STATUS_AUTOCOMMIT) &&
                             (int64_t)status->affected_rows == -1,
        .has_unread_input = !stream || stream->readpos != stream->writepos,
    };
}

#else

/* Without mysqlnd's headers no MySQL connection is pooled, so none of these is reached. */

bool lanepool_mysql_note_login(void *native, bool autocommit, lanepool_script *script,
                               bool *has_database)
{
    return false;
}

bool lanepool_mysql_note_init_sql(void *native, bool had_database, HashTable *init_sql,
                                  lanepool_script *script)
{
    return false;
}

void lanepool_mysql_skip_results(void *native)
{
}

bool lanepool_mysql_send_reset(void *native, const lanepool_script *script)
{
    return false;
}

bool lanepool_mysql_read_reset(void *native, const lanepool_script *script)
{
    return false;
}

bool lanepool_mysql_ping(void *native)
{
    return false;
}

bool lanepool_mysql_has_last_id(void *native)
{
    return false;
}

lanepool_mysql_reply lanepool_mysql_last_reply(const void *native)
{
    return (lanepool_mysql_reply){0};
}

#endif
