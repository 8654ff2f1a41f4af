#include "driver/refusal.h"

#include "driver/label.h"

/* Frameworks retry on phrases such as "timed out" and "deadlock", so these have none. */
zend_string *lanepool_explain_refusal(const lanepool_driver *driver, lp_status status,
                                      uint64_t timeout_ms)
{
    const lanepool_label label = lanepool_label_of(driver);
    lp_stats stats = LP_STATS_INIT;

    if (status != LP_TIMEOUT) {
        return zend_strpprintf(0, "Pool %s: %s", label.text, lanepool_explain(status));
    }
    lp_pool_stats(driver->engine, &stats);
    return zend_strpprintf(0,
                           "Pool %s had no free connection within %" PRIu64
                           " ms (in use: %u of %u, waiting: %u, idle elsewhere: %u)",
                           label.text, timeout_ms, stats.in_use, stats.max_size, stats.waiting,
                           stats.idle_elsewhere);
}
