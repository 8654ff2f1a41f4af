/*
 * Lanepool\PDO. The object is a *template*, whose pool holds real PDO objects. Each task that uses
 * it has a *session*, which is bound to at most one connection, and forwards its calls to that.
 *
 * The collector is shown none of this. So a template is freed before its pool and its
 * connections, except at the request's end, when EG(active) is off and nothing here looks
 * at another object.
 */
#ifndef LANEPOOL_PDO_POOLED_H
#define LANEPOOL_PDO_POOLED_H

#include "../driver.h"
#include "../pdo.h"
#include "../tasks.h"
#include "reset.h"
#include "results.h"

#include <ext/pdo/php_pdo_driver.h>

/* Above PDO's own attributes, and below the drivers'. */
enum {
    LANEPOOL_ATTR_MIN = 800,
    LANEPOOL_ATTR_MAX,
    LANEPOOL_ATTR_HEALTHCHECK_INTERVAL,
    LANEPOOL_ATTR_INIT_SQL,
    LANEPOOL_ATTR_TIMEOUT,
    LANEPOOL_ATTR_IDLE_TIMEOUT,
    LANEPOOL_ATTR_MAX_LIFETIME,
    LANEPOOL_ATTR_NAME,
    LANEPOOL_ATTR_SCOPE,
    LANEPOOL_ATTR_CREDENTIALS,
    LANEPOOL_ATTR_SHARE,
    LANEPOOL_ATTR_MODE,
    LANEPOOL_ATTR_END
};

typedef struct lanepool_digest {
    unsigned char bytes[32];
} lanepool_digest;

typedef enum lanepool_loan {
    LANEPOOL_NOT_LENT,
    LANEPOOL_LEASED,
    LANEPOOL_RESERVED /* see reservation.c */
} lanepool_loan;

/* A slot's connection. It is in malloc's memory, since it may outlive the request. */
typedef struct lanepool_connection {
    pdo_dbh_t *handle;
    void *native; /* the client library's own */
    lp_dialect dialect;
    int descriptor;
    bool is_persistent; /* otherwise `handle` goes with its object */
    lanepool_digest login;
    uint64_t template_serial; /* of its last user */
    uint64_t breaks_seen;

    lanepool_loan loan;
    uint32_t calls;                       /* in progress */
    struct lanepool_session *reserved_by; /* or NULL */
    uint64_t opened_as;                   /* a serial number, until its first loan */
    lanepool_reset reset;

    uint64_t attribute_version;
    HashTable original_attributes; /* the values that the template's replaced */
    bool is_unkeepable;            /* one of those values could not be read */
    uint64_t function_version;

    /* In a pool whose connections move. */
    lp_unmoved obstacle;       /* that holds for all its life */
    lanepool_digest kin;       /* all that it was opened with */
    int *backend_pid;          /* inside libpq's connection: 0 while it is packed */
    int session_pid;           /* what belongs there */
    unsigned char *cancel_key; /* inside libpq's connection, too */
    uint32_t cancel_key_length;
    bool is_packed; /* the client is idle, and fit to take any socket of its kin */
    uint64_t packed_at;
    struct lanepool_connection *next_shell;
} lanepool_connection;

typedef struct lanepool_template {
    zend_object_handlers handlers; /* the object's, which is how this is found */
    const zend_object_handlers *parent_handlers;
    zend_object *object;
    uint64_t serial;

    lp_dialect dialect;
    zend_string *dsn;
    zval username;
    zval password;
    lanepool_callback credentials;
    HashTable *connect_options;
    HashTable *init_sql;
    HashTable *pool_options; /* as they were given */
    uint64_t timeout_ms;
    bool shares;
    bool is_transaction_mode;
    bool is_closing;

    zend_object *pool;
    lanepool_driver *driver;
    lanepool_link sessions;
    lanepool_link broken_statements; /* whose connections broke */
    bool has_login;
    lanepool_digest login; /* of its own last connection, or of a look at the credentials */
    zval server_version;

    bool main_flow_began_with_setting;
    HashTable *attributes; /* the driver's, which were set after construction */
    uint64_t attribute_version;
    HashTable *functions; /* SQLite's: [method, arguments, version], oldest first */
    uint64_t function_version;
} lanepool_template;

/* In transaction mode, a connection that a task keeps between calls for its last results. */
typedef struct lanepool_reservation {
    lanepool_link link;  /* in the worker's list */
    lanepool_slot *slot; /* or NULL */
    uint64_t until;      /* when waiters go first */
    bool delays_waiters; /* the task took it back although somebody was waiting */
} lanepool_reservation;

typedef struct lanepool_session {
    lanepool_task_member member;
    lanepool_link link; /* in its template */
    lanepool_template *template;
    lanepool_task *task; /* NULL once that has ended, or has called release() */
    uint32_t references; /* its task's, each statement's, and each call's */

    lanepool_slot *slot;      /* or NULL */
    uint64_t binding;         /* counts its connections */
    lanepool_link statements; /* the live ones of this binding */
    bool in_transaction;
    bool has_sent; /* any statement */
    bool began_with_setting;

    zval lost;                  /* after a break, the dead PDO, which gets the task's calls */
    bool lost_only_transaction; /* so the task goes on once it has ended that */

    bool has_run;
    zval error_info; /* undefined for none */
    lanepool_results results;
    lanepool_reservation reservation;
} lanepool_session;

typedef struct lanepool_pdo_classes {
    zend_class_entry *pdo;
    zend_class_entry *statement;
    zend_class_entry *exception;
    zend_class_entry *mode;
} lanepool_pdo_classes;

extern lanepool_pdo_classes lanepool_pdo;

/* ---- errors.c ---- */

/* Throws a PDOException, whatever the error mode. */
void lanepool_pdo_throw(const char *sqlstate, const char *format, ...)
    ZEND_ATTRIBUTE_FORMAT(printf, 2, 3);
void lanepool_pdo_throw_refusal(const lanepool_template *template, lp_status status);

/* PDO's SQLSTATE is empty before a first call, and 00000 after a success. */
static zend_always_inline bool lanepool_sqlstate_is_error(const char *sqlstate)
{
    return *sqlstate && strcmp(sqlstate, PDO_ERR_NONE) != 0;
}

/* What errorInfo() gives for the handle, or for one of its statements. */
void lanepool_pdo_error_info(pdo_dbh_t *handle, pdo_stmt_t *statement, zval *info);

/* Whether that error says that the server has ended the session. */
bool lanepool_pdo_error_is_fatal(lp_dialect dialect, const zval *info);

/* Whether that error suggests that the server is no longer the primary. */
bool lanepool_pdo_error_is_read_only(const lanepool_connection *connection, const zval *info);

/* Whether that error is the MySQL server's, and not the client's or PDO's. */
bool lanepool_pdo_error_is_mysqls(const zval *info);

/* ---- template.c ---- */

/* The constructor. Returns false with an exception. */
bool lanepool_template_new(zend_object *object, zend_string *dsn, zend_string *username,
                           zend_string *password, HashTable *options);

/* NULL with an exception if the constructor has not run. */
lanepool_template *lanepool_template_of(zend_object *object);

/* NULL for any other object. */
lanepool_template *lanepool_template_if_any(const zend_object *object);

/* Calls one of PDO's own methods on an object of any of its classes. */
void lanepool_pdo_call(zend_object *pdo, const char *lowercase_name, zval *result, uint32_t count,
                       zval *arguments);

/* ---- options.c ---- */

/* Reads the DSN and the options into the template, and into `config` and `name`, which is borrowed.
 */
bool lanepool_template_read_options(lanepool_template *template, zend_string *dsn,
                                    HashTable *options, lp_config *config, zend_string **name);

/* ---- attributes.c ---- */

/* Those that PDO keeps by itself need no connection: they live in the template's own handle. */
bool lanepool_attribute_is_pdos(zend_long attribute);
void lanepool_attribute_set_pdos(lanepool_template *template, zval arguments[2], zval *result);
void lanepool_attribute_get_pdos(lanepool_template *template, zval *attribute, zval *result);

/* Notes one of the driver's, for every connection. */
void lanepool_attribute_record(lanepool_template *template, zend_long attribute, zval *value);

void lanepool_attributes_copy_pdos(const lanepool_template *template, pdo_dbh_t *handle);
bool lanepool_attributes_apply(const lanepool_template *template, lanepool_connection *connection);

/* Sets both kinds on a handle whose connection has broken, so that its calls fail as a plain one's.
 */
void lanepool_attributes_apply_to_dead(const lanepool_template *template, pdo_dbh_t *handle);

/* Comes before a connection gets one of the driver's. */
void lanepool_attribute_remember(const lanepool_template *template, lanepool_connection *connection,
                                 zend_long attribute);

/* Undoes what an earlier template set. */
bool lanepool_attributes_restore(lanepool_connection *connection);

/* ---- connection.c ---- */

extern const lanepool_manners lanepool_pdo_manners;

/* What a PDO's driver has beside its slots. */
typedef struct lanepool_pdo_pool {
    lanepool_digest key;
    uint64_t breaks;
    lanepool_connection *unborn; /* made, and not yet in a slot */
    lanepool_connection *shells; /* clients without a socket, newest first */
} lanepool_pdo_pool;

static zend_always_inline lanepool_pdo_pool *lanepool_pdo_pool_of(const lanepool_driver *driver)
{
    return driver->extra;
}

/* Sets the user and the password, which the caller frees in any case, and the template's `login`.
 */
bool lanepool_template_login(lanepool_template *template, zval login[2]);

/* The pool's factory. */
bool lanepool_connection_open(void *template, zval *pdo);

/* Each frees the record. The first also lets go of a persistent handle. */
void lanepool_connection_close(lanepool_connection *connection);
void lanepool_connection_forget(lanepool_connection *connection);

/* ---- checkout.c ---- */

/* Whether anything but the slot refers to its PDO, as a statement or a large object's stream does.
 */
static zend_always_inline bool lanepool_slot_is_referred_to(const lanepool_slot *slot)
{
    return Z_TYPE(slot->value) == IS_OBJECT && GC_REFCOUNT(Z_OBJ(slot->value)) > 1;
}

/* The pool's health check. */
bool lanepool_connection_check(void *template, zval *pdo);

/* Whether an idle connection still leads to its database. It sends nothing unless in doubt. */
bool lanepool_connection_is_open(lanepool_connection *connection);

/* Leases a connection that is as good as new. NULL with an exception. */
lanepool_slot *lanepool_check_out(lanepool_template *template);

/* Ends a lease: rolls back and resets the connection, or failing that closes it. */
void lanepool_check_in(lanepool_driver *driver, lanepool_slot *slot);

/* Ends a lease by closing the connection, even if something still refers to its PDO. */
void lanepool_connection_discard(lanepool_driver *driver, lanepool_slot *slot);

/* ---- moving.c ---- */

/* Finds out whether a new connection could ever move, and where to. */
void lanepool_connection_find_kin(const lanepool_template *template,
                                  lanepool_connection *connection, bool is_plaintext);

lp_unmoved lanepool_pdo_pack(lanepool_slot *slot, lp_facts *out);
void lanepool_connection_unpack(lanepool_connection *connection);
lp_unmoved lanepool_pdo_adopt(lanepool_driver *driver, const lp_facts *given, lp_op *op);

/* Takes over the client of a connection that went while it was packed. */
void lanepool_shells_add(lanepool_driver *driver, lanepool_connection *connection);

/* Ends those beyond the first `count`, and those that have been idle too long. */
void lanepool_shells_trim(lanepool_driver *driver, uint32_t count,
                          void (*end)(lanepool_connection *connection));

/* ---- kept.c ---- */

/* Gives the template its pool: one that an earlier request left, or a new one. */
bool lanepool_template_open_pool(lanepool_template *template, lp_config *config, zend_string *name);
void lanepool_template_close_pool(lanepool_template *template);

/* Says whether a driver stays for the next request. */
bool lanepool_pdo_end_request(lanepool_driver *driver);

/* ---- digest.c ---- */

/* A SHA-256 of the values, none of which can run into the next. */
lanepool_digest lanepool_digest_of(const zval *values, size_t count);

/* ---- session.c ---- */

/* Begins a call in the running task. NULL with an exception; otherwise the caller ends it. */
lanepool_session *lanepool_session_enter(lanepool_template *template);

/* The same for a call that uses the database, which an ambiguous program may not make. */
lanepool_session *lanepool_session_enter_to_use(lanepool_template *template);

/* The session that a task has with a template, or with a connection's handle. NULL for none. */
lanepool_session *lanepool_session_of(const lanepool_task *task, const lanepool_template *template,
                                      const pdo_dbh_t *handle);

/* Ends a call, or a statement's hold, and gives the connection back if the mode says so. */
void lanepool_session_leave(lanepool_session *session);

/* Binds a connection, unless it has one, for SQL that was scanned as `flags`. False with an
 * exception. */
bool lanepool_session_connect(lanepool_session *session, uint32_t flags);

/* Ends the running task's session with a template, if it has one. */
void lanepool_session_release(lanepool_template *template);

/* Whether its calls have a PDO to go to, live or dead. */
static zend_always_inline bool lanepool_session_has_pdo(const lanepool_session *session)
{
    return session->slot || !Z_ISUNDEF(session->lost);
}

/* The PDO that its calls go to, once it has connected. */
zend_object *lanepool_session_pdo(lanepool_session *session);

/* Follows anything that reached the server. `error_info` is NULL after a success. */
void lanepool_session_observe(lanepool_session *session, const zval *error_info);

void lanepool_sessions_end(lanepool_template *template);

/* The session of a link in a template's list. */
static zend_always_inline lanepool_session *lanepool_session_in(lanepool_link *link)
{
    return (lanepool_session *)((char *)link - offsetof(lanepool_session, link));
}

static zend_always_inline lanepool_connection *
lanepool_session_connection(const lanepool_session *s)
{
    return s->slot ? s->slot->extra : NULL;
}

/* ---- calls.c ---- */

typedef struct lanepool_method {
    const char *name;          /* one of PDO's, in lower case */
    zend_string *drivers_name; /* or else one of the driver's */
    HashTable *drivers_arguments;
} lanepool_method;

/* Calls a method of the session's PDO, notes its error, and says whether it had none. */
bool lanepool_session_forward(lanepool_session *session, const lanepool_method *method,
                              zval *result, uint32_t count, zval *arguments);

/* Copies the PDO's error to the session, and says whether it has one. */
bool lanepool_session_copy_error(lanepool_session *session, zend_object *pdo);

void lanepool_pdo_call_drivers(zend_object *pdo, zend_string *name, HashTable *arguments,
                               zval *result);

/* These surround any other call on its connection, which may be gone afterwards. */
uint64_t lanepool_session_begin_call(lanepool_session *session);
void lanepool_session_end_call(lanepool_session *session, uint64_t binding, const zval *error_info);

/* Ignores case and leading space. False for NULL. */
bool lanepool_sql_starts_with(const zend_string *sql, const char *verb);

/* Comes before SQL that was scanned as `flags` is prepared. */
void lanepool_before_prepare(lanepool_session *session, uint32_t flags);

/* These surround the running of SQL that was scanned as `flags`. The first gives false with an
 * exception if it must not run. `sql` is NULL where the driver makes the text. */
bool lanepool_before_sql(lanepool_session *session, const zend_string *sql, uint32_t flags);
void lanepool_after_sql(lanepool_session *session, const zend_string *sql, uint32_t flags,
                        const zval *error_info);

/* Connects, and forwards a method that sends a statement. */
void lanepool_session_run(lanepool_session *session, const lanepool_method *method,
                          const zend_string *sql, uint32_t flags, zval *result, uint32_t count,
                          zval *arguments);

/* ---- refusals.c ---- */

/* Each throws, and gives true, if the running task may not use the object. */
bool lanepool_refuses_coroutine(void);
bool lanepool_refuses_fiber(const lanepool_template *template);

/* Follows the main flow's first statement, if that succeeded. */
void lanepool_note_first_statement(lanepool_session *session, const zend_string *sql,
                                   uint32_t flags);

/* ---- reservation.c ---- */

/* Reserves a slot that the session has let go of, or if it may not, checks it in. */
void lanepool_reserve_or_check_in(lanepool_session *session, lanepool_slot *slot);

/* Leases the session's reserved slot again, for SQL that was scanned as `flags`. NULL if it has
 * none, or none any more. */
lanepool_slot *lanepool_reservation_take(lanepool_session *session, uint32_t flags);

/* Checks in the session's reserved slot, if it has one. */
void lanepool_reservation_end(lanepool_session *session);

/* For a reserved slot that is being destroyed, or a session that is being freed. */
void lanepool_reservation_forget(lanepool_session *session);

/* Comes before an acquire: ends one of this worker's reservations, if the pool is full. */
void lanepool_reservations_make_room(const lanepool_driver *driver);

/* ---- drivers.c ---- */

/* Gives a SQLite connection the functions and collations that it lacks. False with an exception. */
bool lanepool_functions_apply(const lanepool_template *template, lanepool_slot *slot);

/* Whether the SQL has the name of one of those. */
bool lanepool_functions_are_named_in(const lanepool_template *template, const zend_string *sql);

/* ---- statement.c ---- */

void lanepool_statements_register(void);

/* Ties a new statement to the session. `is_cursor` if its rows are fetched from the server. */
void lanepool_statement_track(lanepool_session *session, zend_object *object, uint32_t flags,
                              bool is_cursor);

/* Cuts the session's live statements off from its connection, which is about to go back. */
void lanepool_statements_detach(lanepool_session *session);

/* Leaves the session's live statements with its connection's handle, which has broken. */
void lanepool_statements_note_break(lanepool_session *session);

/* Gives the template's attributes to the handles of those statements. */
void lanepool_broken_statements_update(const lanepool_template *template);

/* ---- detached_statement.c ---- */

/* The methods of a template's own handle, to which detached statements belong. */
extern const struct pdo_dbh_methods lanepool_own_methods;

/* What a statement has of its result. */
typedef struct lanepool_rows {
    bool has_current; /* a row has been fetched */
    bool has_more;    /* no fetch has found the end */
    bool is_buffered; /* fetching the rest needs no server */
    bool has_next_rowset;
} lanepool_rows;

/* Frees the driver's part of a statement, and leaves it a copy of the rows that it has not read. */
void lanepool_statement_detach(pdo_stmt_t *statement, const lanepool_session *session,
                               lanepool_rows rows);

/* Throws for a statement that is run by another task than prepared it, or too late. */
void lanepool_refuse_statement(void);

/* ---- class.c, transactions.c ---- */

/* lanepool_session_enter() and lanepool_session_enter_to_use() for a method's object. */
lanepool_session *lanepool_enter(const zval *object);
lanepool_session *lanepool_enter_to_use(const zval *object);
void lanepool_clear_error(lanepool_session *session);

/* Says whether the task lost a transaction and nothing else. If so, it goes on from here. */
bool lanepool_end_lost_transaction(lanepool_session *session);
void lanepool_refuse_commit(void);

#endif
