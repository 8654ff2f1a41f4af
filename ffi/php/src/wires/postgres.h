/* libpq's calls to connect, as a lanepool_client. */
#ifndef LANEPOOL_POSTGRES_H
#define LANEPOOL_POSTGRES_H

#include "wires/client.h"

/* Hooks the library that `module` is in. Only seam.c calls these. */
bool lanepool_postgres_install(const void *module);
bool lanepool_postgres_install_in_swoole(const void *module);

/* lanepool.auto_pool fills this in as the module starts. */
typedef struct lanepool_postgres_upcall_table {
    /* Serves PQreset(), which no wrapper of a PHP function announces. It may give NULL. */
    lanepool_lender *(*lender_for_resets)(void);
    /* Whether PQfinish() is only to end a handle's loan, since the handle is freed later. */
    bool (*keeps_handle)(void *handle);
} lanepool_postgres_upcall_table;

extern lanepool_postgres_upcall_table lanepool_postgres_upcalls;

#endif
