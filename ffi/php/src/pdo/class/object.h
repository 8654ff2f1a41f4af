/* The life of a Lanepool\PDO object. */
#ifndef LANEPOOL_PDO_OBJECT_H
#define LANEPOOL_PDO_OBJECT_H

#include "pdo/pooled_pdo.h"
#include "pdo/session/session.h"

/* The constructor. Returns false with an exception. */
bool lanepool_pooled_pdo_new(zend_object *object, zend_string *dsn, zend_string *username,
                             zend_string *password, HashTable *options);

/* NULL with an exception if the constructor has not run. */
lanepool_pooled_pdo *lanepool_pooled_pdo_of(zend_object *object);

/* NULL for any other object. */
lanepool_pooled_pdo *lanepool_pooled_pdo_if_any(const zend_object *object);

/* lanepool_session_enter() and lanepool_session_enter_to_use() for a method's object. */
lanepool_session *lanepool_enter(const zval *object);
lanepool_session *lanepool_enter_to_use(const zval *object);

#endif
