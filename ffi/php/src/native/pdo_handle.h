/* Looking at any PDO, of which no driver has to be loaded. Each function takes any other value too.
 */
#ifndef LANEPOOL_PDO_HANDLE_H
#define LANEPOOL_PDO_HANDLE_H

#include "native/database.h"

/* By lp_dialect. */
#define LANEPOOL_DATABASE_COUNT 3
extern const lanepool_database *const lanepool_databases[LANEPOOL_DATABASE_COUNT];

/* One of PHP's own classes, or NULL. */
zend_class_entry *lanepool_find_class(const char *lowercase_name);

bool lanepool_is_instance(const zend_object *object, const char *lowercase_name);
bool lanepool_is_pdo(const zval *value);

/* NULL unless its layout is the one that the extension was built for. */
pdo_dbh_t *lanepool_handle_of_pdo(const zval *value);
pdo_dbh_t *lanepool_connected_handle(const zval *value);

/* Calls one of PDO's own methods on an object of any of its classes. */
void lanepool_pdo_call(zend_object *pdo, const char *lowercase_name, zval *result, uint32_t count,
                       zval *arguments);

/* The DSN that `dsn` stands for, which is another if it is the name of one in php.ini. */
const char *lanepool_dsn_resolve(const char *dsn);

/* Finds the database of a DSN. False for any other driver. */
bool lanepool_dsn_dialect(const char *dsn, lp_dialect *dialect);

/* The same for a connected handle. */
bool lanepool_pdo_dialect(const pdo_dbh_t *handle, lp_dialect *dialect);

/* Whether PDO's driver for a database is loaded. */
bool lanepool_pdo_has_driver(lp_dialect dialect);

/* Swoole can be built with a copy of that driver, which then takes its place. */
bool lanepool_swoole_has_pdo_pgsql(void);

/* The socket of a PDO on PostgreSQL or MySQL, and on a plaintext link its goodbye. -1 for a
 * persistent handle, which other objects may share, and when in doubt. */
int lanepool_pdo_descriptor(zval *value, lp_hang_up *hang_up);

/* Whether `value` is a PDO of any driver that may have a transaction. The second is for such a one,
 * and gives false if it still may. */
bool lanepool_pdo_needs_rollback(zval *value);
bool lanepool_pdo_roll_back(zval *value);

/* Whether `value` is a PDO whose client library has given up on its connection. */
bool lanepool_pdo_is_broken(zval *value);

/* Whether the driver has the text of an error, which PDO shows again beside errors of its own. */
bool lanepool_pdo_remembers_error(pdo_dbh_t *handle);

#endif
