/* What happens around each call that reaches a connection. */
#ifndef LANEPOOL_PDO_CALLS_H
#define LANEPOOL_PDO_CALLS_H

#include "pdo/session/session.h"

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

/* In transaction mode, throws if that SQL would read a result that the task has lost. */
bool lanepool_results_may_be_read(lanepool_session *session, const zend_string *sql,
                                  uint32_t flags);

#endif
