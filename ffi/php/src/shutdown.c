/*
 * Stopping a threaded host, which joins its workers before it shuts PHP down.
 *
 * MSHUTDOWN is too late to wake them. By then zend_destroy_modules() has freed the lists of
 * handlers that the end of a request walks, and later modules' globals in every thread.
 */
#include "driver/driver.h"
#include "loop/waiting.h"

ZEND_FUNCTION(Lanepool_closeAll)
{
    ZEND_PARSE_PARAMETERS_NONE();
    lp_close_all();
    lanepool_wake_all_due();
    lanepool_run_chores();
}
