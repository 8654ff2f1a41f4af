/* Lanepool\PDO, for the module. */
#ifndef LANEPOOL_PDO_CLASS_H
#define LANEPOOL_PDO_CLASS_H

#include <stdbool.h>

/* False if PDO is not loaded. It needs Async\Pool to be ours. */
bool lanepool_pdo_register(void);

#endif
