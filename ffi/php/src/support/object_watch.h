/* Hearing that an object of another extension's class has been freed. */
#ifndef LANEPOOL_OBJECT_WATCH_H
#define LANEPOOL_OBJECT_WATCH_H

#include "support/globals.h"

/* Has `on_free` called after the object's own free handler. An object has one watch at most. */
void lanepool_object_watch(zend_object *object, void (*on_free)(void *data), void *data);

bool lanepool_object_is_watched(const zend_object *object);

/* Calls `on_free` now, if the object is watched, and ends the watch. */
void lanepool_object_watch_end(zend_object *object);

#endif
