/* Looking at a PDO on mysqlnd. `native` is a MYSQLND. */
#ifndef LANEPOOL_MYSQLND_H
#define LANEPOOL_MYSQLND_H

#include "native/database.h"

extern const lanepool_database lanepool_mysql;

/* Reads what PDO::exec() has left unread of a query's results. */
void lanepool_mysql_skip_results(void *native);

#endif
