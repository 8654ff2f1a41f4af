/* What belongs to the object on SQLite: its functions, collations, extensions and authorizer. */
#ifndef LANEPOOL_PDO_FUNCTIONS_H
#define LANEPOOL_PDO_FUNCTIONS_H

#include "driver/driver.h"
#include "pdo/pooled_pdo.h"
#include "pdo/session/calls.h"
#include "pdo/session/session.h"

/* Whether a method of the driver's registers one. */
bool lanepool_method_registers(const zend_string *name);

/* Calls such a method, and notes it for every other connection. */
void lanepool_functions_register(lanepool_session *session, const lanepool_method *method,
                                 zval *result);

/* Gives a SQLite connection those that it lacks. False with an exception. */
bool lanepool_functions_apply(const lanepool_pooled_pdo *pooled, lanepool_slot *slot);

/* Whether the SQL has the name of one of them. */
bool lanepool_functions_are_named_in(const lanepool_pooled_pdo *pooled, const zend_string *sql);

#endif
