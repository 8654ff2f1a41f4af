/*
 * A pooled PDO's pool, and keeping it between requests.
 *
 * A persistent driver stays in the worker's list without an owner. Its wires hold their permits,
 * and can be revoked or sent away meanwhile. The next object with the same settings adopts it,
 * unless wires/idle_pools.h has had to delete it.
 */
#ifndef LANEPOOL_PDO_POOL_H
#define LANEPOOL_PDO_POOL_H

#include "pdo/pooled_pdo.h"

/* Gives the object its pool: one that an earlier request left, or a new one. */
bool lanepool_pooled_pdo_open_pool(lanepool_pooled_pdo *pooled, lp_config *config,
                                   zend_string *name);
void lanepool_pooled_pdo_close_pool(lanepool_pooled_pdo *pooled);

#endif
