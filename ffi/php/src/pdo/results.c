#include "pooled.h"

#include "mysql.h"
#include "sqlite.h"

/* A kind of our own. The scanner counts FOUND_ROWS() as a row count, but it outlasts one. */
#define FOUND_ROWS (UINT32_C(1) << 31)

static bool refuse(const char *what)
{
    lanepool_pdo_throw(
        "55000",
        "In Lanepool\\Mode::Transaction %s went back to the pool with the connection: read "
        "it in one transaction with its statement, or use Lanepool\\Mode::Session",
        what);
    return false;
}

/* Whether the only mention is LAST_INSERT_ID(x), which sets the value, as upserts do. */
static bool only_sets_last_id(const zend_string *sql)
{
    static const char call[] = "last_insert_id(";
    const char *first = strcasestr(ZSTR_VAL(sql), "last_insert_id");

    if (!first || strncasecmp(first, call, strlen(call)) != 0) {
        return false;
    }
    const char *argument = first + strlen(call);
    return (isalnum((unsigned char)*argument) || *argument == '`') &&
           !strcasestr(argument, "last_insert_id") && !strcasestr(ZSTR_VAL(sql), "identity");
}

static uint32_t kinds_read(lp_dialect dialect, const zend_string *sql, uint32_t flags)
{
    uint32_t kinds = flags & LANEPOOL_READS_RESULTS;

    /* These searches would stop at a NUL. */
    if (dialect != LP_DIALECT_MYSQL || !kinds || !sql || strlen(ZSTR_VAL(sql)) != ZSTR_LEN(sql)) {
        return kinds | (kinds & LP_SQL_READS_ROW_COUNT ? FOUND_ROWS : 0);
    }
    if (only_sets_last_id(sql)) {
        kinds &= ~LP_SQL_READS_LAST_ID;
    }
    return kinds | (strcasestr(ZSTR_VAL(sql), "found_rows") ? FOUND_ROWS : 0);
}

/* Whether the last id on this connection, if it has one, is the task's. */
static bool has_own_last_id(lanepool_results *results, const lanepool_connection *connection,
                            uint32_t kinds)
{
    if (connection->reset.init_flags & LP_SQL_INSERT) {
        return false;
    }
    /* PostgreSQL itself refuses to read one that it does not have. */
    if (connection->dialect == LP_DIALECT_POSTGRES) {
        return true;
    }
    if (connection->dialect == LP_DIALECT_SQLITE) {
        return lanepool_sqlite_counts(connection->native).last_id != 0;
    }
    /* MySQL's replies do not say whether a statement has set it. Asking spoils the other kinds. */
    if (kinds != LP_SQL_READS_LAST_ID || !(results->present & LP_SQL_READS_LAST_ID)) {
        return false;
    }
    results->lost |=
        LP_SQL_READS_ROW_COUNT | FOUND_ROWS | (results->present & LP_SQL_READS_WARNINGS);
    if (!lanepool_mysql_has_last_id(connection->native)) {
        return false;
    }
    results->lost &= ~LP_SQL_READS_LAST_ID;
    return true;
}

bool lanepool_results_may_be_read(lanepool_results *results, const lanepool_connection *connection,
                                  const zend_string *sql, uint32_t flags)
{
    if (!results->lost || !connection) {
        return true;
    }
    const uint32_t kinds = kinds_read(connection->dialect, sql, flags);
    const uint32_t lost = kinds & results->lost;

    if (lost & LP_SQL_READS_WARNINGS) {
        return refuse("the list of warnings");
    }
    if (lost & (LP_SQL_READS_ROW_COUNT | FOUND_ROWS)) {
        return refuse("the row count");
    }
    if (lost & LP_SQL_READS_TOTALS) {
        return refuse("the session's counter");
    }
    return !lost || has_own_last_id(results, connection, kinds) || refuse("the last id");
}

/* `kinds` now have their right values on this connection, whatever was lost. */
static void replace(lanepool_results *results, uint32_t kinds)
{
    results->present |= kinds;
    results->lost &= ~kinds;
}

/* Each says whether the statement left something that the task may well ask for. */

static bool note_postgres(lanepool_results *results, const zend_string *sql, uint32_t flags,
                          const zval *error_info)
{
    const zval *sqlstate = error_info ? zend_hash_index_find(Z_ARR_P(error_info), 0) : NULL;

    if ((flags & results->lost & LP_SQL_READS_LAST_ID) && sqlstate &&
        zend_string_equals_literal(Z_STR_P(sqlstate), "55000")) {
        refuse("the last id");
    }
    /* Any statement but lastInsertId()'s may call nextval() through a function or a default. */
    results->present |= sql || flags != LP_SQL_READS_LAST_ID ? LP_SQL_READS_LAST_ID : 0;
    return !error_info && (flags & LP_SQL_INSERT);
}

static bool note_mysql(lanepool_results *results, const void *native, const zend_string *sql,
                       uint32_t flags, const zval *error_info)
{
    const lanepool_mysql_reply reply = lanepool_mysql_last_reply(native);

    if (error_info && !lanepool_pdo_error_is_mysqls(error_info)) {
        return false;
    }
    const bool is_warned = error_info || reply.has_warnings;
    const bool wrote = reply.changed_rows || (flags & LP_SQL_INSERT);

    replace(results, LP_SQL_READS_ROW_COUNT);
    /* Any statement may set FOUND_ROWS(), but only a SELECT is sure to. */
    results->present |= FOUND_ROWS;
    if (reply.has_rows && !error_info && lanepool_sql_starts_with(sql, "select")) {
        replace(results, FOUND_ROWS);
    }
    if (is_warned) {
        replace(results, LP_SQL_READS_WARNINGS);
    } else if (reply.changed_rows) {
        /* MariaDB keeps warnings until a statement uses a table. */
        results->lost &= ~LP_SQL_READS_WARNINGS;
    }
    /* Warnings may also be in a reply that is still to come, or in one before the last. */
    if (reply.is_streaming || reply.has_more ||
        (sql && memchr(ZSTR_VAL(sql), ';', ZSTR_LEN(sql)))) {
        results->present |= LP_SQL_READS_WARNINGS;
    }
    results->present |= wrote ? LP_SQL_READS_LAST_ID | LP_SQL_READS_TOTALS : 0;
    return is_warned || wrote;
}

static bool note_sqlite(lanepool_results *results, void *native, uint32_t flags)
{
    const int changes = lanepool_sqlite_counts(native).changes;
    const bool wrote = changes != results->sqlite_changes;

    results->sqlite_changes = changes;
    if (wrote) {
        replace(results, LP_SQL_READS_ROW_COUNT);
        results->present |= LP_SQL_READS_LAST_ID | LP_SQL_READS_TOTALS;
    }
    return wrote || (flags & LP_SQL_INSERT);
}

static void want(lanepool_results *results, bool is_wanted)
{
    results->are_wanted |= is_wanted;
    results->are_new |= is_wanted;
}

void lanepool_results_note(lanepool_results *results, const lanepool_connection *connection,
                           const zend_string *sql, uint32_t flags, const zval *error_info)
{
    if (connection->dialect == LP_DIALECT_POSTGRES) {
        want(results, note_postgres(results, sql, flags, error_info));
    } else if (connection->dialect == LP_DIALECT_MYSQL) {
        want(results, note_mysql(results, connection->native, sql, flags, error_info));
    } else {
        want(results, note_sqlite(results, connection->native, flags));
    }
}

void lanepool_results_leave(lanepool_results *results, const lanepool_connection *connection)
{
    if (connection->dialect == LP_DIALECT_SQLITE) {
        /* SQLite counts the changes of a statement with RETURNING only as that ends. */
        want(results, note_sqlite(results, connection->native, 0));
    } else if (connection->dialect == LP_DIALECT_MYSQL && results->present) {
        results->has_last_id = true;
        results->last_id = lanepool_mysql_last_reply(connection->native).last_id;
    }
}

void lanepool_results_lose(lanepool_results *results)
{
    results->lost |= results->present;
    results->present = 0;
    results->are_wanted = false;
    results->are_new = false;
    results->sqlite_changes = 0;
}
