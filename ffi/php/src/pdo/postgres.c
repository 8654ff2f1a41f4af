#include "postgres.h"

#include <Zend/zend_smart_str.h>
#include <dlfcn.h>
#include <lanepool.h>
#include <pthread.h>
#include <sys/random.h>

/* Kinds of command: those that go in the reset's own message, and those that follow its reply. */
enum {
    WITH_RESET,
    AFTER_RESET
};

/* libpq's ExecStatusType. The values up to this one are the successes. */
#define PGRES_TUPLES_OK 2

/* The field of an error or a notice that holds its severity in English. */
#define PG_DIAG_SEVERITY_NONLOCALIZED 'V'

typedef void (*notice_receiver)(void *, const void *);

/* libpq's PQconninfoOption. */
typedef struct connection_option {
    const char *keyword;
    const char *variable;
    const char *compiled;
    const char *value;
    const char *label;
    const char *display;
    int display_size;
} connection_option;

/* Found at run time, so that the extension loads without libpq. */
static struct {
    int (*PQtransactionStatus)(const void *);
    int (*PQsendQuery)(void *, const char *);
    void *(*PQgetResult)(void *);
    int (*PQresultStatus)(const void *);
    int (*PQntuples)(const void *);
    const char *(*PQresultErrorField)(const void *, int);
    notice_receiver (*PQsetNoticeReceiver)(void *, notice_receiver, void *);
    void (*PQclear)(void *);
    void *(*PQnotifies)(void *);
    void (*PQfreemem)(void *);
    const char *(*PQparameterStatus)(const void *, const char *);
    connection_option *(*PQconninfo)(void *);
    void (*PQconninfoFree)(connection_option *);
} pq;
static bool is_loaded;

#define FIND(name) (pq.name = dlsym(RTLD_DEFAULT, #name))

static void load(void)
{
    is_loaded = FIND(PQtransactionStatus) && FIND(PQsendQuery) && FIND(PQgetResult) &&
                FIND(PQresultStatus) && FIND(PQntuples) && FIND(PQclear) && FIND(PQnotifies) &&
                FIND(PQfreemem) && FIND(PQparameterStatus) && FIND(PQconninfo) &&
                FIND(PQconninfoFree) && FIND(PQresultErrorField) && FIND(PQsetNoticeReceiver);
}

bool lanepool_postgres_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return is_loaded;
}

int lanepool_postgres_transaction_status(const void *native)
{
    return pq.PQtransactionStatus(native);
}

/* A server that ends a session sends a FATAL error, and may close the socket much later. If libpq
 * reads that error together with the reply before it, it reports the error as a notice. */
static void note_end_of_session(void *has_ended, const void *notice)
{
    const char *severity = pq.PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);

    if (severity && (strcmp(severity, "FATAL") == 0 || strcmp(severity, "PANIC") == 0)) {
        *(bool *)has_ended = true;
    }
}

/* Reads a query's results, and gives the number of rows in them. Gives -1 if one is a failure, or
 * if the server has ended the session. */
static int read_results(void *native)
{
    bool has_failed = false;
    int rows = 0;
    void *result;
    notice_receiver usual = pq.PQsetNoticeReceiver(native, note_end_of_session, &has_failed);

    while (!has_failed && (result = pq.PQgetResult(native))) {
        has_failed |= pq.PQresultStatus(result) > PGRES_TUPLES_OK;
        rows += pq.PQntuples(result);
        pq.PQclear(result);
    }
    /* The driver keeps libpq's own receiver, which takes no argument. */
    pq.PQsetNoticeReceiver(native, usual, NULL);
    return has_failed ? -1 : rows;
}

static int run(void *native, const char *sql)
{
    return pq.PQsendQuery(native, sql) ? read_results(native) : -1;
}

/* The server parses a whole message before it runs any of it, and so with the last borrower's
 * client_encoding and standard_conforming_strings. Those cannot change the meaning of ASCII that
 * has no backslash. It also runs a message as one transaction, which only settings cannot tell. */
static bool can_go_with_reset(const zend_string *sql)
{
    for (size_t i = 0; i < ZSTR_LEN(sql); i++) {
        if (ZSTR_VAL(sql)[i] == '\\' || (unsigned char)ZSTR_VAL(sql)[i] > 127) {
            return false;
        }
    }
    return lp_sql_scan(LP_DIALECT_POSTGRES, ZSTR_VAL(sql), ZSTR_LEN(sql)) & LP_SQL_SETTING;
}

void lanepool_postgres_note_init_sql(HashTable *init_sql, lanepool_script *script)
{
    int kind = WITH_RESET;
    const zval *sql;

    ZEND_HASH_FOREACH_VAL(init_sql, sql)
    {
        kind = can_go_with_reset(Z_STR_P(sql)) ? kind : AFTER_RESET;
        lanepool_script_add(script, kind, Z_STRVAL_P(sql), Z_STRLEN_P(sql));
    }
    ZEND_HASH_FOREACH_END();
}

bool lanepool_postgres_send_reset(void *native, const lanepool_script *script)
{
    smart_str message = {0};
    int64_t seed;

    if (getentropy(&seed, sizeof seed) != 0) {
        return false;
    }
    /* This is DISCARD ALL, which cannot share a message, less DISCARD PLANS, which nobody could
     * tell. The transaction is explicit so that the last borrower's defaults do not govern it, or
     * the init SQL. Nothing else undoes a setseed(); the divisor is 2^63. */
    smart_str_appends(&message, "BEGIN ISOLATION LEVEL READ COMMITTED;CLOSE ALL;"
                                "SET SESSION AUTHORIZATION DEFAULT;RESET ROLE;RESET ALL;"
                                "DEALLOCATE ALL;UNLISTEN *;DISCARD TEMP;DISCARD SEQUENCES;"
                                "SELECT pg_catalog.pg_advisory_unlock_all(),pg_catalog.setseed(");
    smart_str_append_long(&message, seed);
    smart_str_appends(&message, "/9223372036854775808::float8);COMMIT");
    for (uint32_t i = 0; i < script->count && script->commands[i].kind == WITH_RESET; i++) {
        /* The line break ends a comment. */
        smart_str_appends(&message, "\n;");
        smart_str_append(&message, script->commands[i].text);
    }
    smart_str_0(&message);
    bool is_sent = pq.PQsendQuery(native, ZSTR_VAL(message.s));
    smart_str_free(&message);
    return is_sent;
}

bool lanepool_postgres_read_reset(void *native)
{
    return read_results(native) >= 0;
}

bool lanepool_postgres_finish_reset(void *native, const lanepool_script *script)
{
    for (uint32_t i = 0; i < script->count; i++) {
        const lanepool_command *command = &script->commands[i];

        if (command->kind == AFTER_RESET && run(native, ZSTR_VAL(command->text)) < 0) {
            return false;
        }
    }
    return true;
}

bool lanepool_postgres_ping(void *native)
{
    return run(native, "SELECT 1") == 1;
}

void lanepool_postgres_drop_notifications(void *native)
{
    void *notification;

    while ((notification = pq.PQnotifies(native))) {
        pq.PQfreemem(notification);
    }
}

/* libpq's own values include the environment's and the service file's. */
lanepool_target lanepool_postgres_target(void *native)
{
    static const char *const names[] = {[LANEPOOL_TARGET_ANY] = "any",
                                        [LANEPOOL_TARGET_READ_WRITE] = "read-write",
                                        [LANEPOOL_TARGET_READ_ONLY] = "read-only",
                                        [LANEPOOL_TARGET_PRIMARY] = "primary",
                                        [LANEPOOL_TARGET_STANDBY] = "standby"};
    connection_option *options = pq.PQconninfo(native);
    const connection_option *option = options;
    lanepool_target target = LANEPOOL_TARGET_ANY;

    while (option && option->keyword && strcmp(option->keyword, "target_session_attrs") != 0) {
        option++;
    }
    for (lanepool_target it = 0; it < sizeof names / sizeof *names; it++) {
        if (option && option->keyword && option->value && strcmp(option->value, names[it]) == 0) {
            target = it;
        }
    }
    pq.PQconninfoFree(options);
    return target;
}

/* libpq judges a server before any init SQL has run, and so by the setting's default. */
#define ASK(condition)                                                                             \
    "BEGIN;SET LOCAL default_transaction_read_only TO DEFAULT;SELECT WHERE " condition ";ROLLBACK"
#define IS_STANDBY "pg_catalog.pg_is_in_recovery()"
#define IS_READ_ONLY                                                                               \
    "(" IS_STANDBY " OR pg_catalog.current_setting('default_transaction_read_only')::bool)"

bool lanepool_postgres_satisfies(void *native, lanepool_target target)
{
    static const char *const questions[] = {[LANEPOOL_TARGET_READ_WRITE] = ASK("NOT " IS_READ_ONLY),
                                            [LANEPOOL_TARGET_READ_ONLY] = ASK(IS_READ_ONLY),
                                            [LANEPOOL_TARGET_PRIMARY] = ASK("NOT " IS_STANDBY),
                                            [LANEPOOL_TARGET_STANDBY] = ASK(IS_STANDBY)};

    return target == LANEPOOL_TARGET_ANY || run(native, questions[target]) == 1;
}

static bool is_off(const void *native, const char *parameter)
{
    const char *value = pq.PQparameterStatus(native, parameter);

    return value && strcmp(value, "off") == 0;
}

bool lanepool_postgres_is_writable(const void *native)
{
    return is_off(native, "in_hot_standby") && is_off(native, "default_transaction_read_only");
}
