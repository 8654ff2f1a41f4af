/* Where a lease is taken, for whoever asks who holds it. */
#ifndef LANEPOOL_ORIGIN_H
#define LANEPOOL_ORIGIN_H

#include "support/globals.h"

#include <lanepool.h>

/* Notes the entry script, and the innermost line of the running task that is outside vendor/. If
 * there is none, it notes the innermost of all. */
void lanepool_note_origin(const lp_pool *pool, const lp_lease *lease);

#endif
