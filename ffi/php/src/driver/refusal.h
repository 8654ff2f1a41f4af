/* The messages of an acquire that gave no lease. */
#ifndef LANEPOOL_REFUSAL_H
#define LANEPOOL_REFUSAL_H

#include "driver/driver.h"

/* Why an acquire of a connection failed, as a sentence. */
zend_string *lanepool_explain_refusal(const lanepool_driver *driver, lp_status status,
                                      uint64_t timeout_ms);

#endif
