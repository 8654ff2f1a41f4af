/* Looking at a PDO on libpq. */
#ifndef LANEPOOL_LIBPQ_H
#define LANEPOOL_LIBPQ_H

#include "native/database.h"

extern const lanepool_database lanepool_postgres;

#endif
