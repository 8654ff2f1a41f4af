/* OxPHP\Shared\Pool\Stats */
#ifndef LANEPOOL_STATS_H
#define LANEPOOL_STATS_H

#include "support/globals.h"

#include <lanepool.h>

void lanepool_stats_register(void);

zend_object *lanepool_stats_new(const lp_stats *snapshot);

#endif
