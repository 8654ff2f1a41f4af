/* Lanepool\Scope */
#ifndef LANEPOOL_SCOPE_H
#define LANEPOOL_SCOPE_H

#include "globals.h"

extern zend_class_entry *lanepool_scope_ce;

void lanepool_scope_register(void);

bool lanepool_scope_is_host(zend_object *scope);

#endif
