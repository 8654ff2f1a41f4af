#include "client.h"

#include "mysql.h"

#include <dlfcn.h>
#include <malloc.h>

static void add_text(zval *list, const char *text)
{
    add_next_index_string(list, text ? text : "");
}

/* ---- libpq ---- */

/* Every thread that fills these in finds the same addresses. */
static const char *(*_Atomic pq_parameter)(const void *, const char *);
static int (*_Atomic pq_encoding)(const void *);
static int (*_Atomic pq_backend_pid)(const void *);

/* libpq cancels by the backend's pid and a secret key, so both move with their session. The struct
 * is opaque, so the pid's field is the one whose change libpq reports. */
static int *find_backend_pid(void *native)
{
    const int pid = pq_backend_pid(native);
    const size_t count = malloc_usable_size(native) / sizeof(int);

    for (int *field = native; pid > 1 && field < (int *)native + count; field++) {
        if (*field == pid) {
            *field = pid - 1;
            bool is_reported = pq_backend_pid(native) == pid - 1;
            *field = pid;
            if (is_reported) {
                return field;
            }
        }
    }
    return NULL;
}

/* Whether a change to the key changes what libpq would send to cancel a query. */
static bool is_cancel_key(void *native, unsigned char *key, size_t length)
{
    void *(*get_cancel)(void *) = dlsym(RTLD_DEFAULT, "PQgetCancel");
    void (*free_cancel)(void *) = dlsym(RTLD_DEFAULT, "PQfreeCancel");

    if (!get_cancel || !free_cancel) {
        return false;
    }
    *key ^= 0xff;
    void *request = get_cancel(native);
    bool is_sent = request && memmem(request, malloc_usable_size(request), key, length);
    *key ^= 0xff;
    free_cancel(request);
    return is_sent;
}

/* The key follows the pid: as a 32-bit number, or from libpq 18 as a length and a pointer. */
static bool find_cancel_key(lanepool_connection *connection)
{
    int (*version)(void) = dlsym(RTLD_DEFAULT, "PQlibVersion");
    char *next = (char *)(connection->backend_pid + 1);

    connection->cancel_key = (unsigned char *)next;
    connection->cancel_key_length = 4;
    if (version && version() >= 180000) {
        connection->cancel_key_length = *(uint32_t *)next;
        next += sizeof(uint32_t);
        connection->cancel_key = *(unsigned char **)(next + -(uintptr_t)next % sizeof(void *));
    }
    return connection->cancel_key && connection->cancel_key_length >= 4 &&
           connection->cancel_key_length <= LANEPOOL_MOST_CANCEL_KEY &&
           is_cancel_key(connection->native, connection->cancel_key, connection->cancel_key_length);
}

static bool examine_postgres(lanepool_connection *connection, zval *origin)
{
    static const char *const getters[] = {"PQhost", "PQport", "PQdb",
                                          "PQuser", "PQpass", "PQoptions"};
    static const char *const parameters[] = {"server_version", "client_encoding", "DateStyle",
                                             "TimeZone"};

    pq_parameter = dlsym(RTLD_DEFAULT, "PQparameterStatus");
    pq_encoding = dlsym(RTLD_DEFAULT, "PQclientEncoding");
    pq_backend_pid = dlsym(RTLD_DEFAULT, "PQbackendPID");
    if (!pq_parameter || !pq_encoding || !pq_backend_pid) {
        return false;
    }
    for (size_t i = 0; i < sizeof getters / sizeof *getters; i++) {
        const char *(*get)(const void *) = dlsym(RTLD_DEFAULT, getters[i]);

        if (!get) {
            return false;
        }
        add_text(origin, get(connection->native));
    }
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++) {
        add_text(origin, pq_parameter(connection->native, parameters[i]));
    }
    connection->session_pid = pq_backend_pid(connection->native);
    connection->backend_pid = find_backend_pid(connection->native);
    return connection->backend_pid && find_cancel_key(connection);
}

static void read_postgres(const void *native, lanepool_beliefs *beliefs)
{
    const char *conforming = pq_parameter(native, "standard_conforming_strings");
    const char *user = pq_parameter(native, "session_authorization");

    beliefs->fixed.character_set = (uint32_t)pq_encoding(native);
    beliefs->fixed.conforming_strings = conforming && strcmp(conforming, "on") == 0;
    beliefs->fixed.authorization = user ? (uint32_t)zend_hash_func(user, strlen(user)) : 0;
}

/* ---- mysqlnd ---- */

#if __has_include(<ext/mysqlnd/mysqlnd.h>)

#include <ext/mysqlnd/mysqlnd.h>

static bool examine_mysql(const MYSQLND *native, zval *origin)
{
    const MYSQLND_CONN_DATA *data = native->data;

    add_text(origin, data->scheme.s);
    add_text(origin, data->username.s);
    add_text(origin, data->connect_or_select_db.s);
    add_text(origin, data->server_version);
    add_next_index_long(origin, (zend_long)data->server_capabilities);
    add_next_index_long(origin, data->options->flags);
    return data->charset != NULL;
}

static void read_mysql(const MYSQLND *native, lanepool_beliefs *beliefs)
{
    beliefs->fixed.character_set = native->data->charset->nr;
    beliefs->status = native->data->upsert_status->server_status;
    beliefs->session_id = native->data->thread_id;
    beliefs->last_id = native->data->upsert_status->last_insert_id;
}

/* The status says, among other things, whether a backslash escapes. */
static void write_mysql(MYSQLND *native, const lanepool_beliefs *beliefs)
{
    native->data->upsert_status->server_status = (unsigned int)beliefs->status;
    native->data->upsert_status->last_insert_id = beliefs->last_id;
    native->data->upsert_status->warning_count = 0;
    native->data->thread_id = beliefs->session_id;
}

#else

/* Without these headers no MySQL connection is pooled at all. */
#define examine_mysql(native, origin) false
#define read_mysql(native, beliefs) (void)0
#define write_mysql(native, beliefs) (void)0

#endif

bool lanepool_client_examine(lanepool_connection *connection, zval *origin)
{
    array_init(origin);
    return connection->dialect == LP_DIALECT_POSTGRES ? examine_postgres(connection, origin)
                                                      : examine_mysql(connection->native, origin);
}

bool lanepool_client_is_at_rest(const lanepool_connection *connection)
{
    return lanepool_pdo_state_of(connection->handle, connection->native) == LANEPOOL_PDO_IDLE &&
           (connection->dialect == LP_DIALECT_POSTGRES ||
            !lanepool_mysql_last_reply(connection->native).has_unread_input);
}

lanepool_beliefs lanepool_client_beliefs(const lanepool_connection *connection)
{
    lanepool_beliefs beliefs = {.fixed.autocommit = connection->handle->auto_commit};

    if (connection->dialect == LP_DIALECT_POSTGRES) {
        read_postgres(connection->native, &beliefs);
        beliefs.session_id = (uint64_t)connection->session_pid;
        beliefs.fixed.cancel_key_length = connection->cancel_key_length;
        memcpy(beliefs.cancel_key, connection->cancel_key, connection->cancel_key_length);
    } else {
        read_mysql(connection->native, &beliefs);
    }
    return beliefs;
}

void lanepool_client_believe(lanepool_connection *connection, const lanepool_beliefs *beliefs)
{
    if (connection->dialect == LP_DIALECT_POSTGRES) {
        connection->session_pid = (int)beliefs->session_id;
        memcpy(connection->cancel_key, beliefs->cancel_key, connection->cancel_key_length);
    } else {
        write_mysql(connection->native, beliefs);
    }
}

void lanepool_client_let_cancel(lanepool_connection *connection, bool may_cancel)
{
    if (connection->backend_pid) {
        *connection->backend_pid = may_cancel ? connection->session_pid : 0;
    }
}
