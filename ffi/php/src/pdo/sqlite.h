/* What Lanepool itself asks of SQLite. `native` is a sqlite3. */
#ifndef LANEPOOL_PDO_SQLITE_H
#define LANEPOOL_PDO_SQLITE_H

#include <stdbool.h>
#include <stdint.h>

/* Finds the library's functions. The others here may be called only after it has succeeded. */
bool lanepool_sqlite_load(void);

bool lanepool_sqlite_is_in_transaction(void *native);

typedef struct lanepool_sqlite_counters {
    int changes; /* since it was opened */
    int64_t last_id;
} lanepool_sqlite_counters;

lanepool_sqlite_counters lanepool_sqlite_counts(void *native);

/* Whether the database's path now names another file than the connection has open, or none. */
bool lanepool_sqlite_file_has_moved(void *native);

/* Makes its statements fail once they have run `*thousands` thousand instructions, which it counts
 * down. NULL lifts the limit. */
void lanepool_sqlite_limit_work(void *native, int *thousands);

#endif
