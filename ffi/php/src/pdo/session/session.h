/* Binding a task to a connection, and deciding when it goes back. */
#ifndef LANEPOOL_PDO_SESSION_H
#define LANEPOOL_PDO_SESSION_H

#include "driver/driver.h"
#include "loop/tasks.h"
#include "pdo/connection/connection.h"
#include "pdo/pooled_pdo.h"
#include "support/rules.h"

/* In transaction mode, a connection that a task keeps between calls for its last results. */
typedef struct lanepool_reservation {
    lanepool_link link;  /* in the worker's list */
    lanepool_slot *slot; /* or NULL */
    uint64_t until;      /* when waiters go first */
    bool delays_waiters; /* the task took it back although somebody was waiting */
} lanepool_reservation;

typedef struct lanepool_session {
    lanepool_task_member member;
    lanepool_link link; /* in its pooled PDO */
    lanepool_pooled_pdo *pooled;
    lanepool_task *task; /* NULL once that has ended, or has called release() */
    uint32_t references; /* its task's, each statement's, and each call's */

    lanepool_slot *slot;      /* or NULL */
    uint64_t binding;         /* counts its connections */
    lanepool_link statements; /* the live ones of this binding */
    lanepool_link orphans;    /* see orphans.h */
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

/* Begins a call in the running task. NULL with an exception; otherwise the caller ends it. */
lanepool_session *lanepool_session_enter(lanepool_pooled_pdo *pooled);

/* The same for a call that uses the database, which an ambiguous program may not make. */
lanepool_session *lanepool_session_enter_to_use(lanepool_pooled_pdo *pooled);

/* The session that a task has with a pooled PDO, or with a connection's handle. NULL for none. */
lanepool_session *lanepool_session_of(const lanepool_task *task, const lanepool_pooled_pdo *pooled,
                                      const pdo_dbh_t *handle);

/* Ends a call, or a statement's hold, and gives the connection back if the mode says so. */
void lanepool_session_leave(lanepool_session *session);

/* Binds a connection, unless it has one, for SQL that was scanned as `flags`. False with an
 * exception. */
bool lanepool_session_connect(lanepool_session *session, uint32_t flags);

/* Ends the running task's session with a pooled PDO, if it has one. */
void lanepool_session_release(lanepool_pooled_pdo *pooled);

/* Whether its calls have a PDO to go to, live or dead. */
static zend_always_inline bool lanepool_session_has_pdo(const lanepool_session *session)
{
    return session->slot || !Z_ISUNDEF(session->lost);
}

/* The PDO that its calls go to, once it has connected. */
zend_object *lanepool_session_pdo(lanepool_session *session);

/* Follows anything that reached the server. `error_info` is NULL after a success. */
void lanepool_session_observe(lanepool_session *session, const zval *error_info);

void lanepool_sessions_end(lanepool_pooled_pdo *pooled);

/* The session of a link in a pooled PDO's list. */
static zend_always_inline lanepool_session *lanepool_session_in(lanepool_link *link)
{
    return (lanepool_session *)((char *)link - offsetof(lanepool_session, link));
}

static zend_always_inline lanepool_connection *
lanepool_session_connection(const lanepool_session *s)
{
    return s->slot ? s->slot->extra : NULL;
}

void lanepool_clear_error(lanepool_session *session);

#endif
