/* What Lanepool itself asks of SQLite. `native` is a sqlite3. */
#ifndef LANEPOOL_SQLITE_H
#define LANEPOOL_SQLITE_H

#include "native/database.h"

extern const lanepool_database lanepool_sqlite;

/* Whether the database's path now names another file than the connection has open, or none. */
bool lanepool_sqlite_file_has_moved(void *native);

/* Makes its statements fail once they have run `*thousands` thousand instructions, which it counts
 * down. NULL lifts the limit. */
void lanepool_sqlite_limit_work(void *native, int *thousands);

#endif
