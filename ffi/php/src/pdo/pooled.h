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
    LANEPOOL_ATTR_END
};

typedef struct lanepool_digest {
    unsigned char bytes[32];
} lanepool_digest;

/* Stands for a set-up statement: half of its digest. */
typedef struct lanepool_mark {
    unsigned char bytes[16];
} lanepool_mark;

/* A slot's connection. It is in malloc's memory, since it may outlive the request. */
typedef struct lanepool_connection {
    pdo_dbh_t *handle;
    bool is_persistent; /* otherwise `handle` goes with its object */
    lp_dialect dialect;
    void *native; /* the client library's own */
    int descriptor;
    lanepool_digest login;
    uint64_t template_serial; /* of its last user */
    uint64_t breaks_seen;

    bool is_leased;
    bool is_changed;      /* its session has state that is no part of a set-up */
    bool is_unresettable; /* and a reset would not undo it */
    bool is_unkeepable;   /* the next template could not tell what this one did to it */
    bool has_statements;  /* that PDO may never free on the server, should the request end */
    bool has_leftovers;   /* a failed transaction or unread rows kept it from doing so */
    bool is_status_stale; /* MySQL's error, or a reply that went unseen, may have changed it */
    uint32_t init_flags;  /* the scan of its init SQL, settings aside */
    uint64_t marks;       /* the texts for which it counts as changed */
    uint32_t calls;       /* in progress */

    /* Equal to a session's while nobody else has used either. */
    uint64_t token;
    bool has_foreign_ids; /* lastval() may be another's */

    /* The set-up that it has had, and how much of that is known to be this template's. */
    lanepool_mark *setup;
    uint32_t setup_count;
    uint32_t setup_matched;
    uint64_t attribute_version;
    HashTable original_attributes; /* the values that the template's replaced */

    /* In a pool whose connections move. */
    lp_unmoved obstacle; /* that holds for all its life */
    lanepool_digest kin; /* all that it was opened with */
    int *backend_pid;    /* inside libpq's connection: 0 while it is packed */
    int session_pid;     /* what belongs there */
    bool has_warnings;   /* which MySQL shows to whoever asks, and which quote data */
    bool is_packed;      /* the client is idle, and fit to take any socket of its kin */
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

    zend_object *pool;
    lanepool_driver *driver;
    lanepool_link sessions;
    bool has_login;
    lanepool_digest login; /* of its own last connection, or of a look at the credentials */
    zval server_version;

    uint64_t constructing_task;
    bool setup_is_open;
    HashTable *setup;      /* SQL, or [method, arguments] */
    HashTable *attributes; /* the driver's, which were set after construction */
    uint64_t attribute_version;
} lanepool_template;

typedef struct lanepool_session {
    lanepool_task_member member;
    lanepool_link link; /* in its template */
    lanepool_template *template;
    lanepool_task *task; /* NULL once that has ended */
    uint32_t references; /* its task's, each statement's, and each call's */

    lanepool_slot *slot; /* or NULL */
    uint64_t binding;    /* counts its connections */
    uint32_t statements; /* of this binding */
    uint64_t token;
    bool in_transaction;
    bool is_pinned_by_insert;
    zval lost; /* the dead PDO, from a break inside a transaction until that is ended */

    bool has_run;
    zval error_info;         /* undefined for none */
    zend_string *last_id;    /* what lastInsertId() gives, on MySQL and SQLite; or NULL */
    zend_ulong last_real_id; /* the last that was not 0 */
} lanepool_session;

typedef struct lanepool_pdo_classes {
    zend_class_entry *pdo;
    zend_class_entry *statement;
    zend_class_entry *exception;
} lanepool_pdo_classes;

extern lanepool_pdo_classes lanepool_pdo;

/* ---- errors.c ---- */

/* Throws a PDOException, whatever the error mode. */
void lanepool_pdo_throw(const char *sqlstate, const char *format, ...)
    ZEND_ATTRIBUTE_FORMAT(printf, 2, 3);
void lanepool_pdo_throw_refusal(const lanepool_template *template, lp_status status);

/* What errorInfo() gives for the handle, or for one of its statements. */
void lanepool_pdo_error_info(pdo_dbh_t *handle, pdo_stmt_t *statement, zval *info);

/* Whether that error says that the server has ended the session. */
bool lanepool_pdo_error_is_fatal(lp_dialect dialect, const zval *info);

/* Whether the server refused a text as a whole, so that none of it ran. */
bool lanepool_pdo_never_ran(lp_dialect dialect, const zend_string *sql, const zval *info);

/* ---- template.c ---- */

/* The constructor. Returns false with an exception. */
bool lanepool_template_new(zend_object *object, zend_string *dsn, zend_string *username,
                           zend_string *password, HashTable *options);

/* NULL with an exception if the constructor has not run. */
lanepool_template *lanepool_template_of(zend_object *object);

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

/* Comes before a connection gets one of the driver's. */
void lanepool_attribute_remember(lanepool_connection *connection, zend_long attribute);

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

/* ---- admitting.c ---- */

/* The pool's health check. */
bool lanepool_connection_check(void *template, zval *pdo);

/* Makes a leased slot this template's. False if it cannot be, perhaps with an exception. */
bool lanepool_connection_admit(lanepool_template *template, lanepool_slot *slot);

/* ---- cleaning.c ---- */

/* Runs SQL of our own. The first is silent, and the second throws the driver's error. */
bool lanepool_connection_try(lanepool_connection *connection, const char *sql);
bool lanepool_connection_exec(zend_object *pdo, zend_string *sql);

/* Runs the init SQL. False with an exception. */
bool lanepool_connection_initialize(const lanepool_template *template, zend_object *pdo);

/* Makes the session as it was after connecting. False if that is not possible. */
bool lanepool_connection_reset(const lanepool_template *template, lanepool_slot *slot);

/* Frees the statements that PDO left on the server. False if some may be left. */
bool lanepool_connection_drop_statements(lanepool_connection *connection);

/* Comes after a statement was, or may have been, freed. */
void lanepool_connection_note_leftovers(lanepool_connection *connection);

/* What the client believes, or if that may be stale, what the server says. */
lanepool_pdo_state lanepool_connection_state(lanepool_connection *connection);

/* Rolls back whatever is open. False if the connection is unfit afterwards. */
bool lanepool_connection_roll_back(lanepool_connection *connection);

/* ---- moving.c ---- */

/* Finds out whether a new connection could ever move, and where to. */
void lanepool_connection_find_kin(const lanepool_template *template,
                                  lanepool_connection *connection, bool is_plaintext);

/* Follows anything that reached the server. `is_unseen` if the last reply does not tell of all. */
void lanepool_connection_note_warnings(lanepool_connection *connection, bool is_unseen);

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

/* Ends a call, or a statement's hold: returns the connection unless it is pinned. */
void lanepool_session_leave(lanepool_session *session);

/* Binds a connection with the template's set-up. Unless `exact`, it may have had more, which the
 * template is still to be given. False with an exception. */
bool lanepool_session_connect(lanepool_session *session, bool exact);

/* Destroys the connection. Statements of it can no longer reach the server. */
void lanepool_session_drop(lanepool_session *session);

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
    bool keeps_last_error; /* if it succeeds */
} lanepool_method;

/* Calls a method of the session's PDO, notes its error, and says whether it succeeded. */
bool lanepool_session_forward(lanepool_session *session, const lanepool_method *method,
                              zval *result, uint32_t count, zval *arguments);

void lanepool_pdo_call_drivers(zend_object *pdo, zend_string *name, HashTable *arguments,
                               zval *result);

/* These surround any other call on its connection, which may be gone afterwards. */
uint64_t lanepool_session_begin_call(lanepool_session *session);
void lanepool_session_end_call(lanepool_session *session, uint64_t binding, const zval *error_info);

/* These surround the running of SQL that was scanned as `flags`, on `session`'s connection, for the
 * task of `caller`. */
void lanepool_before_sql(lanepool_session *session, lanepool_session *caller, uint32_t flags);
void lanepool_after_sql(lanepool_session *session, lanepool_session *caller, uint32_t flags,
                        bool succeeded);

/* Takes back the pin of a text that failed with `error_info`, if that was a mere typo. */
void lanepool_forgive_typo(lanepool_session *session, const zend_string *sql, uint32_t flags,
                           const zval *error_info);

/* ---- setup.c ---- */

/* Whether SQL is part of the set-up. Anything else ends that. */
bool lanepool_is_setup(lanepool_session *session, uint32_t flags);

/* Connects for a set-up statement, and says in `has_had` whether the connection has had it. */
bool lanepool_setup_connect(lanepool_session *session, const zend_string *sql, uint32_t flags,
                            bool *has_had);

/* Adds an entry, which the session's connection has had by now. It takes the entry over. */
void lanepool_setup_add(lanepool_session *session, zval *entry);

/* Brings a connection to the template's set-up. False if it cannot be, perhaps with an exception.
 */
bool lanepool_setup_conform(lanepool_template *template, lanepool_slot *slot, bool exact);
void lanepool_setup_forget(lanepool_connection *connection);

/* Adds to what a connection has had. */
void lanepool_setup_note(lanepool_connection *connection, lanepool_mark mark);

/* ---- statement.c ---- */

void lanepool_statements_register(void);

/* Has a new statement pin the session's connection. */
void lanepool_statement_track(lanepool_session *session, zend_object *object, uint32_t flags);

/* ---- class.c, transactions.c, queries.c ---- */

/* lanepool_session_enter() for a method's object. */
lanepool_session *lanepool_enter(const zval *object);
void lanepool_clear_error(lanepool_session *session);

/* Says whether there was a transaction whose connection was lost. */
bool lanepool_end_lost_transaction(lanepool_session *session);
void lanepool_refuse_commit(void);

/* exec(), which a set-up statement may need in its own place. */
void lanepool_session_exec(lanepool_session *session, zval *sql, zval *result);

#endif
