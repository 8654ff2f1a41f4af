/*
 * PHP's globals that belong to the running code, but that all fibers share. Code that calls the
 * database from a callback expects them to stay as they are. So each is either set aside while its
 * task is suspended, or is a reason not to suspend.
 */
#ifndef LANEPOOL_SHARED_GLOBALS_H
#define LANEPOOL_SHARED_GLOBALS_H

#include "support/globals.h"

#include <ext/standard/basic_functions.h>

typedef struct lanepool_saved_globals {
    zend_error_handling errors; /* PDO's constructor turns warnings into exceptions */
    zend_fcall_info comparator; /* of usort() and its kin */
    zend_fcall_info_cache comparator_cache;
    unsigned serialize_lock;
    __typeof__(BG(serialize)) serialize;
    __typeof__(BG(unserialize)) unserialize;
} lanepool_saved_globals;

void lanepool_globals_set_aside(lanepool_saved_globals *saved);
void lanepool_globals_restore(lanepool_saved_globals *saved);

/* Whether the running code has an output buffer open, or is in an autoloader or an error handler.
 * Another task would write into that buffer, miss the class, or have no handler. */
bool lanepool_holds_shared_globals(void);

#endif
