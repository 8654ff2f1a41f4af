#include "pooled.h"

#include "../label.h"

#include <Zend/zend_exceptions.h>

void lanepool_pdo_throw(const char *sqlstate, const char *format, ...)
{
    zend_class_entry *ce = lanepool_pdo.exception;
    va_list arguments;
    zval info;

    va_start(arguments, format);
    zend_string *text = zend_vstrpprintf(0, format, arguments);
    va_end(arguments);

    zend_object *exception =
        zend_throw_exception_ex(ce, 0, "SQLSTATE[%s]: %s", sqlstate, ZSTR_VAL(text));
    array_init(&info);
    add_next_index_string(&info, sqlstate);
    add_next_index_null(&info);
    add_next_index_str(&info, text);
    zend_update_property_string(ce, exception, ZEND_STRL("code"), sqlstate);
    zend_update_property(ce, exception, ZEND_STRL("errorInfo"), &info);
    zval_ptr_dtor(&info);
}

/* Frameworks retry on phrases such as "timed out" and "deadlock", so these have none. */
void lanepool_pdo_throw_refusal(const lanepool_template *template, lp_status status)
{
    const lanepool_label label = lanepool_label_of(template->driver);
    lp_stats stats = LP_STATS_INIT;

    if (status == LP_TIMEOUT) {
        lp_pool_stats(template->driver->engine, &stats);
        lanepool_pdo_throw("HYT00",
                           "Pool %s had no free connection within %" PRIu64
                           " ms (in use: %u of %u, waiting: %u, idle elsewhere: %u)",
                           label.text, template->timeout_ms, stats.in_use, stats.max_size,
                           stats.waiting, stats.idle_elsewhere);
    } else {
        lanepool_pdo_throw("08004", "Pool %s: %s", label.text, lanepool_explain(status));
    }
}

void lanepool_pdo_error_info(pdo_dbh_t *handle, pdo_stmt_t *statement, zval *info)
{
    array_init(info);
    add_next_index_string(info, statement ? statement->error_code : handle->error_code);
    if (handle->methods->fetch_err) {
        handle->methods->fetch_err(handle, statement, info);
    }
    while (zend_hash_num_elements(Z_ARR_P(info)) < 3) {
        add_next_index_null(info);
    }
}

static bool is_syntax_error(lp_dialect dialect, const zval *info)
{
    const zval *message = zend_hash_index_find(Z_ARR_P(info), 2);

    if (Z_TYPE_P(message) != IS_STRING || Z_STRLEN_P(message) == 0) {
        return false;
    }
    const char *sqlstate = Z_STRVAL_P(zend_hash_index_find(Z_ARR_P(info), 0));
    const char *text = Z_STRVAL_P(message);

    /* Functions raise this state too, but only the parser ends by pointing into the text. */
    if (dialect == LP_DIALECT_POSTGRES) {
        return strcmp(sqlstate, "42601") == 0 && text[Z_STRLEN_P(message) - 1] == '^';
    }
    if (dialect == LP_DIALECT_MYSQL) {
        return strcmp(sqlstate, "42000") == 0 &&
               zval_get_long(zend_hash_index_find(Z_ARR_P(info), 1)) == 1064;
    }
    return strstr(text, "\": syntax error") || strstr(text, "unrecognized token: ") == text ||
           strcmp(text, "incomplete input") == 0;
}

/* This does not know strings and comments, so it errs towards false. */
static bool is_one_plain_statement(const zend_string *sql)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    const char *at = ZSTR_VAL(sql);

    while (*at && *at != ';') {
        size_t length = strspn(at, letters);

        /* These run other statements, and the error may be a later one's. */
        if (zend_binary_strcasecmp(at, length, ZEND_STRL("call")) == 0 ||
            zend_binary_strcasecmp(at, length, ZEND_STRL("execute")) == 0) {
            return false;
        }
        at += MAX(length, 1);
    }
    return at + strspn(at, "; \t\r\n") == ZSTR_VAL(sql) + ZSTR_LEN(sql);
}

bool lanepool_pdo_never_ran(lp_dialect dialect, const zend_string *sql, const zval *info)
{
    return Z_TYPE_P(info) == IS_ARRAY && is_syntax_error(dialect, info) &&
           is_one_plain_statement(sql);
}

bool lanepool_pdo_error_is_fatal(lp_dialect dialect, const zval *info)
{
    /* Shutdown, killed, idle too long, gone away, and lost during a query. */
    static const zend_long mysql_codes[] = {1053, 1927, 4031, 2006, 2013};
    const char *sqlstate = Z_STRVAL_P(zend_hash_index_find(Z_ARR_P(info), 0));
    zend_long code = zval_get_long(zend_hash_index_find(Z_ARR_P(info), 1));

    if (dialect == LP_DIALECT_POSTGRES) {
        return strncmp(sqlstate, "57P", 3) == 0 || strcmp(sqlstate, "25P03") == 0;
    }
    /* These two come from PDO itself, and the driver's code beside them is an older error's. */
    if (dialect != LP_DIALECT_MYSQL || strcmp(sqlstate, "HY093") == 0 ||
        strcmp(sqlstate, "IM001") == 0) {
        return false;
    }
    for (size_t i = 0; i < sizeof mysql_codes / sizeof *mysql_codes; i++) {
        if (code == mysql_codes[i]) {
            return true;
        }
    }
    return false;
}
