/* What Lanepool itself says to MySQL or MariaDB, through mysqlnd. `native` is a MYSQLND. None of it
 * raises a PHP warning. */
#ifndef LANEPOOL_PDO_MYSQL_H
#define LANEPOOL_PDO_MYSQL_H

#include "script.h"

/* These two make the reset's script, before and after a new connection has had its init SQL. False
 * if the server would not say what a reset has to restore. */
bool lanepool_mysql_note_login(void *native, bool autocommit, lanepool_script *script,
                               bool *has_database);
bool lanepool_mysql_note_init_sql(void *native, bool had_database, HashTable *init_sql,
                                  lanepool_script *script);

/* Reads what PDO::exec() has left unread of a query's results. */
void lanepool_mysql_skip_results(void *native);

bool lanepool_mysql_send_reset(void *native, const lanepool_script *script);
bool lanepool_mysql_read_reset(void *native, const lanepool_script *script);

/* A round trip that changes nothing. */
bool lanepool_mysql_ping(void *native);

/* Asks the server whether LAST_INSERT_ID() has a value. What the client reports stays as it is. */
bool lanepool_mysql_has_last_id(void *native);

/* What the client knows from the server's last reply. */
typedef struct lanepool_mysql_reply {
    uint64_t last_id;
    bool changed_rows;
    bool has_warnings;
    bool has_rows;          /* it was a result set */
    bool is_streaming;      /* and its rows are still to come */
    bool has_more;          /* another result follows */
    bool hides_transaction; /* it has no status, and the statement may have opened one */
    bool has_unread_input;
} lanepool_mysql_reply;

lanepool_mysql_reply lanepool_mysql_last_reply(const void *native);

#endif
