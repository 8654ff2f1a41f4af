#include "native/mysqlnd.h"

#include "support/descriptor.h"

#if __has_include(<ext/mysqlnd/mysqlnd.h>)

#include <dlfcn.h>
#include <ext/mysqlnd/mysqlnd.h>

static MYSQLND_CONN_DATA *data_of(const void *native)
{
    return ((const MYSQLND *)native)->data;
}

static void *native_of(zval *pdo)
{
    /* Every thread that fills this in finds the same address. */
    static MYSQLND *(*_Atomic connection_of)(zval *, unsigned int, unsigned int *);
    unsigned int capabilities = 0;

    if (!connection_of) {
        connection_of = dlsym(RTLD_DEFAULT, "zval_to_mysqlnd");
    }
    MYSQLND *connection = connection_of ? connection_of(pdo, 0, &capabilities) : NULL;
    /* The look-up exchanges the connection's client capabilities: put them back. */
    if (connection) {
        connection_of(pdo, capabilities, &capabilities);
    }
    return connection;
}

static lanepool_pdo_state state(const pdo_dbh_t *handle, void *native)
{
    const MYSQLND_CONN_DATA *data = data_of(native);

    if (data->state.state == CONN_READY) {
        bool in_transaction = data->upsert_status->server_status & SERVER_STATUS_IN_TRANS;
        return in_transaction ? LANEPOOL_PDO_IN_TRANSACTION : LANEPOOL_PDO_IDLE;
    }
    return data->state.state == CONN_QUIT_SENT ? LANEPOOL_PDO_BROKEN : LANEPOOL_PDO_BUSY;
}

static int descriptor(void *native, lp_hang_up *hang_up)
{
    const MYSQLND_CONN_DATA *data = data_of(native);
    int found = -1;

    if (data->vio->data->stream) {
        lanepool_descriptor_of_stream(data->vio->data->stream, &found);
    }
    if (!data->vio->data->ssl && !data->protocol_frame_codec->data->compressed) {
        lanepool_set_goodbye(hang_up, ZEND_STRL("\1\0\0\0\1"));
    }
    return found;
}

void lanepool_mysql_skip_results(void *native)
{
    MYSQLND_CONN_DATA *data = data_of(native);

    do {
        MYSQLND_RES *result =
            data->state.state == CONN_FETCHING_DATA ? data->m->store_result(data) : NULL;

        if (result) {
            mysqlnd_free_result(result, true);
        }
    } while (data->state.state == CONN_NEXT_RESULT_PENDING && data->m->next_result(data) == PASS);
}

static lanepool_reply last_reply(void *native)
{
    const MYSQLND_CONN_DATA *data = data_of(native);
    const MYSQLND_UPSERT_STATUS *status = data->upsert_status;

    return (lanepool_reply){
        .dialect = LP_DIALECT_MYSQL,
        .last_id = status->last_insert_id,
        .changed_rows = data->last_query_type != QUERY_SELECT && (int64_t)status->affected_rows > 0,
        .has_warnings = status->warning_count > 0,
        .has_rows = data->last_query_type == QUERY_SELECT,
        .is_streaming = data->state.state == CONN_FETCHING_DATA,
        .has_more = status->server_status & SERVER_MORE_RESULTS_EXISTS,
        .hides_transaction = !(status->server_status & SERVER_STATUS_AUTOCOMMIT) &&
                             (int64_t)status->affected_rows == -1,
    };
}

const lanepool_database lanepool_mysql = {"mysql", "pdo\\mysql", native_of,
                                          state,   last_reply,   descriptor};

#else

/* Without mysqlnd's headers no connection has a `native`, so only the first of these is reached. */

static void *native_of(zval *pdo)
{
    return NULL;
}

void lanepool_mysql_skip_results(void *native)
{
}

const lanepool_database lanepool_mysql = {"mysql", "pdo\\mysql", native_of, NULL, NULL, NULL};

#endif
