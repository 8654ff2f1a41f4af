/* Lanepool\PDO, for the rest of the extension. */
#ifndef LANEPOOL_PDO_CLASS_H
#define LANEPOOL_PDO_CLASS_H

#include "support/globals.h"

/* False if PDO is not loaded. It needs Async\Pool to be ours. */
bool lanepool_pdo_register(void);

#endif
