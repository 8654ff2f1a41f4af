/* Lanepool\ThresholdStrategy: the settings of a strategy that runs in the engine. */
#ifndef LANEPOOL_THRESHOLD_H
#define LANEPOOL_THRESHOLD_H

#include "driver/driver.h"

void lanepool_threshold_register(void);

/* Gives a pool any strategy, or none. It may throw. */
void lanepool_use_strategy(lanepool_driver *driver, zend_object *strategy);

#endif
