/* Lanepool\PDO, for the rest of the extension. */
#ifndef LANEPOOL_PDO_CLASS_H
#define LANEPOOL_PDO_CLASS_H

#include "../globals.h"

/* False if PDO is not loaded. It needs Async\Pool to be ours. */
bool lanepool_pdo_register(void);

/* If `value` is a Lanepool\PDO on which the running task has a transaction, ends that session. */
void lanepool_pooled_end_transaction(const zval *value);

#endif
