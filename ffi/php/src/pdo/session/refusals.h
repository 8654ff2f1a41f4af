/* Uses of the object that are refused, because they could silently give a wrong result. */
#ifndef LANEPOOL_PDO_REFUSALS_H
#define LANEPOOL_PDO_REFUSALS_H

#include "pdo/pooled_pdo.h"
#include "pdo/session/session.h"

/* Each throws, and gives true, if the running task may not use the object. The first is for
 * coroutines whose switches are not reported. The second is for any task but the main flow. */
bool lanepool_refuses_unknown_coroutine(void);
bool lanepool_refuses_fiber(const lanepool_pooled_pdo *pooled);

/* Follows the main flow's first statement, if that succeeded. */
void lanepool_note_first_statement(lanepool_session *session, const zend_string *sql,
                                   uint32_t flags);

#endif
