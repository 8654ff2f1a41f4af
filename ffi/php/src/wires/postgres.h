/* libpq's calls to connect, as a lanepool_client. */
#ifndef LANEPOOL_POSTGRES_H
#define LANEPOOL_POSTGRES_H

#include "wires/client.h"

/* Hooks the library that `module` is in. Only seam.c calls it. */
bool lanepool_postgres_install(const void *module);

/* Serves PQreset(), which no wrapper of a PHP function announces. It may give NULL. */
extern lanepool_lender *(*lanepool_lender_for_resets)(void);

#endif
