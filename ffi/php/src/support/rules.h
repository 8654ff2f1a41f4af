/* The pooled PDO's rules that touch no PHP value. They are in Rust (ffi/src/php), and are no part
 * of the C ABI. */
#ifndef LANEPOOL_RULES_H
#define LANEPOOL_RULES_H

#include "support/wires.h"

#include <lanepool.h>

/* Whether a statement that was scanned as `flags` is a setting: SET, USE or a PRAGMA. */
bool lanepool_sql_is_setting(lanepool_bytes sql, uint32_t flags);

/* Whether it may make a table or attach a database that is its session's own. */
bool lanepool_sql_makes_tables(lanepool_bytes sql, uint32_t flags);

typedef enum lanepool_error_kind {
    LANEPOOL_NO_ERROR,
    LANEPOOL_CLIENT_ERROR, /* of PDO or the client library, so the server has seen nothing */
    LANEPOOL_SERVER_ERROR,
    LANEPOOL_NO_LAST_ID, /* PostgreSQL's, for a session that has none */
    LANEPOOL_FATAL_ERROR /* the server has ended the session */
} lanepool_error_kind;

/* `code` is the driver's own. */
lanepool_error_kind lanepool_classify_error(lp_dialect dialect, const char *sqlstate, int64_t code);

/* Whether the error of a login says that the server has too many connections. Each part may be
 * missing, as 0 or as an empty text. */
bool lanepool_error_means_full_server(int64_t code, lanepool_bytes sqlstate,
                                      lanepool_bytes message);

/*
 * Transaction mode: last ids, row counts and warnings are right, or an error.
 *
 * They stay on the connection that ran the statement. So this tracks which kinds of them a task
 * has left behind on a connection that has gone back, until a later statement replaces them.
 */

/* The scanner's bits for SQL that reads such a result. They also name the kinds. */
#define LANEPOOL_READS_RESULTS                                                                     \
    (LP_SQL_READS_LAST_ID | LP_SQL_READS_ROW_COUNT | LP_SQL_READS_WARNINGS | LP_SQL_READS_TOTALS)

/* All zeros at first. */
typedef struct lanepool_results {
    uint32_t present; /* the kinds that the task has made on its present connection */
    uint32_t lost;    /* the kinds whose right value was on an earlier one */
    bool are_wanted;  /* it has written or been warned there, so it may well ask */
    bool are_new;     /* that happened since it was last between calls */

    /* MySQL's lastInsertId() is the client's copy of the last reply, which the task takes along. */
    bool has_last_id;
    uint64_t last_id;
    int64_t sqlite_changes;
} lanepool_results;

/* What the client library knows of a connection. Each database fills in only its own. */
typedef struct lanepool_reply {
    lp_dialect dialect;
    bool changed_rows;
    bool has_warnings;
    bool has_rows;          /* it was a result set */
    bool is_streaming;      /* and its rows are still to come */
    bool has_more;          /* another result follows */
    bool hides_transaction; /* it has no status, and the statement may have opened one */
    uint64_t last_id;
    int64_t sqlite_changes; /* since the connection was opened */
} lanepool_reply;

/* Comes before SQL that was scanned as `flags`. Names what it would read and the task has lost, or
 * gives NULL. `wire` may be NULL, and `setup_flags` is the scan of the init SQL. */
const char *lanepool_results_find_lost(lanepool_results *results, const lanepool_reply *reply,
                                       lanepool_wire *wire, uint32_t setup_flags,
                                       lanepool_bytes sql, uint32_t flags);

/* Follows that SQL, and gives the same for what turned out to be lost. */
const char *lanepool_results_note(lanepool_results *results, const lanepool_reply *reply,
                                  lanepool_bytes sql, uint32_t flags, lanepool_error_kind error);

/* The task stops using the connection, and may or may not get it again. */
void lanepool_results_leave(lanepool_results *results, const lanepool_reply *reply);

/* The task's connection has gone for good. */
void lanepool_results_lose(lanepool_results *results);

#endif
