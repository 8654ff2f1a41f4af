/* The pooled PDO's own exceptions, and reading a driver's errors. */
#ifndef LANEPOOL_PDO_ERRORS_H
#define LANEPOOL_PDO_ERRORS_H

#include "pdo/pooled_pdo.h"
#include "support/rules.h"

/* Throws a PDOException, whatever the error mode. */
void lanepool_pdo_throw(const char *sqlstate, const char *format, ...)
    ZEND_ATTRIBUTE_FORMAT(printf, 2, 3);
void lanepool_pdo_throw_refusal(const lanepool_pooled_pdo *pooled, lp_status status);

/* PDO's SQLSTATE is empty before a first call, and 00000 after a success. */
static zend_always_inline bool lanepool_sqlstate_is_error(const char *sqlstate)
{
    return *sqlstate && strcmp(sqlstate, PDO_ERR_NONE) != 0;
}

/* What errorInfo() gives for the handle, or for one of its statements. */
void lanepool_pdo_error_info(pdo_dbh_t *handle, pdo_stmt_t *statement, zval *info);

/* What kind of error that is. NULL is none. */
lanepool_error_kind lanepool_error_kind_of(lp_dialect dialect, const zval *info);

#endif
