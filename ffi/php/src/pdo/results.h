/*
 * Transaction mode: last ids, row counts and warnings are right, or an error.
 *
 * They stay on the connection that ran the statement. So this tracks which kinds of them a task
 * has left behind on a connection that has gone back, until a later statement replaces them.
 */
#ifndef LANEPOOL_PDO_RESULTS_H
#define LANEPOOL_PDO_RESULTS_H

#include "../globals.h"

#include <lanepool.h>

/* The scanner's bits for SQL that reads such a result. They also name the kinds. */
#define LANEPOOL_READS_RESULTS                                                                     \
    (LP_SQL_READS_LAST_ID | LP_SQL_READS_ROW_COUNT | LP_SQL_READS_WARNINGS | LP_SQL_READS_TOTALS)

typedef struct lanepool_results {
    uint32_t present; /* the kinds that the task has made on its present connection */
    uint32_t lost;    /* the kinds whose right value was on an earlier one */
    bool are_wanted;  /* it has written or been warned there, so it may well ask */
    bool are_new;     /* that happened since it was last between calls */
    int sqlite_changes;

    /* MySQL's lastInsertId() is the client's copy of the last reply, which the task takes along. */
    bool has_last_id;
    uint64_t last_id;
} lanepool_results;

struct lanepool_connection;

/* Comes before SQL that was scanned as `flags`. False with an exception if it would be misled. */
bool lanepool_results_may_be_read(lanepool_results *results,
                                  const struct lanepool_connection *connection,
                                  const zend_string *sql, uint32_t flags);

/* Follows that SQL. `error_info` is NULL after a success. It may throw. */
void lanepool_results_note(lanepool_results *results, const struct lanepool_connection *connection,
                           const zend_string *sql, uint32_t flags, const zval *error_info);

/* The task stops using the connection, and may or may not get it again. */
void lanepool_results_leave(lanepool_results *results,
                            const struct lanepool_connection *connection);

/* The task's connection has gone for good. */
void lanepool_results_lose(lanepool_results *results);

#endif
