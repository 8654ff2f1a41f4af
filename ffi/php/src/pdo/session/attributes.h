/* Making every attribute hold on every connection. */
#ifndef LANEPOOL_PDO_ATTRIBUTES_H
#define LANEPOOL_PDO_ATTRIBUTES_H

#include "pdo/connection/connection.h"
#include "pdo/pooled_pdo.h"

/* Those that PDO keeps by itself need no connection: they live in the pooled PDO's own handle. */
bool lanepool_attribute_is_pdos(zend_long attribute);
void lanepool_attribute_set_pdos(lanepool_pooled_pdo *pooled, zval arguments[2], zval *result);
void lanepool_attribute_get_pdos(lanepool_pooled_pdo *pooled, zval *attribute, zval *result);

/* Notes one of the driver's, for every connection. */
void lanepool_attribute_record(lanepool_pooled_pdo *pooled, zend_long attribute, zval *value);

void lanepool_attributes_copy_pdos(const lanepool_pooled_pdo *pooled, pdo_dbh_t *handle);
bool lanepool_attributes_apply(const lanepool_pooled_pdo *pooled, lanepool_connection *connection);

/* Sets both kinds on a handle whose connection has broken, so that its calls fail as a plain one's.
 */
void lanepool_attributes_apply_to_dead(const lanepool_pooled_pdo *pooled, pdo_dbh_t *handle);

#endif
