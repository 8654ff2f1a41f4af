/* Lanepool\PDO's methods for transactions. */
#ifndef LANEPOOL_PDO_TRANSACTIONS_H
#define LANEPOOL_PDO_TRANSACTIONS_H

#include "pdo/session/session.h"

/* Says whether the task lost a transaction and nothing else. If so, it goes on from here. */
bool lanepool_end_lost_transaction(lanepool_session *session);
void lanepool_refuse_commit(void);

#endif
