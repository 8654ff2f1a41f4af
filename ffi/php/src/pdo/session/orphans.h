/*
 * An *orphan* is the driver's part of a statement that was freed while its connection was busy.
 * Freeing that part sends a command, so it is left until the connection is idle.
 */
#ifndef LANEPOOL_PDO_ORPHANS_H
#define LANEPOOL_PDO_ORPHANS_H

#include "native/pdo_handle.h"

/* Takes that part from a statement that is being freed. `methods` are the driver's. */
void lanepool_orphans_add(lanepool_link *orphans, const pdo_stmt_t *statement,
                          const struct pdo_stmt_methods *methods);

void lanepool_orphans_free(lanepool_link *orphans);

#endif
