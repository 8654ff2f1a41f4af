/*
 * Statements are PDO's own objects. One that a pooled PDO made gets a copy of its handlers, by
 * which it is recognised, and which tell when it is freed. PDOStatement's methods are wrapped for
 * all.
 */
#ifndef LANEPOOL_PDO_STATEMENT_H
#define LANEPOOL_PDO_STATEMENT_H

#include "pdo/pooled_pdo.h"
#include "pdo/session/session.h"

void lanepool_statements_register(void);

/* Ties a new statement to the session. `is_cursor` if its rows are fetched from the server. */
void lanepool_statement_track(lanepool_session *session, zend_object *object, uint32_t flags,
                              bool is_cursor);

/* Cuts the session's live statements off from its connection, which is about to go back. */
void lanepool_statements_detach(lanepool_session *session);

/* Leaves the session's live statements with its connection's handle, which has broken. */
void lanepool_statements_note_break(lanepool_session *session);

/* Gives the pooled PDO's attributes to the handles of those statements. */
void lanepool_broken_statements_update(const lanepool_pooled_pdo *pooled);

/* Ends the statements of tasks that will never go on, as after a fatal error. */
void lanepool_statements_abandon_suspended(void);

#endif
