/* Leak reports. The engine says when one is due, and knows where its lease was taken. */
#ifndef LANEPOOL_LEAK_H
#define LANEPOOL_LEAK_H

#include "driver/driver.h"

/* The step LP_DO_REPORT_LEAK. */
void lanepool_leak_report(const lanepool_driver *driver, const lanepool_slot *slot,
                          uint64_t held_ms);

/* Has the driver's leaks written to the error log of now, without a call of the script's. It does
 * nothing without a leak threshold. */
void lanepool_leaks_log_in_background(const lanepool_driver *driver);

#endif
