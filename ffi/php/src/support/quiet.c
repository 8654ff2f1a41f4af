#include "support/quiet.h"

#include <Zend/zend_fibers.h>

void lanepool_quiet_enter(lanepool_quiet *saved)
{
    *saved = (lanepool_quiet){
        .reporting = EG(error_reporting),
        .handler_reporting = EG(user_error_handler_error_reporting),
        .last_type = PG(last_error_type),
        .last_line = PG(last_error_lineno),
        .last_message = PG(last_error_message),
        .last_file = PG(last_error_file),
    };
    EG(error_reporting) &= E_FATAL_ERRORS;
    EG(user_error_handler_error_reporting) = 0;
    PG(last_error_message) = NULL;
    PG(last_error_file) = NULL;
    zend_fiber_switch_block();
}

void lanepool_quiet_leave(const lanepool_quiet *saved)
{
    zend_fiber_switch_unblock();
    if (PG(last_error_message)) {
        zend_string_release(PG(last_error_message));
    }
    if (PG(last_error_file)) {
        zend_string_release(PG(last_error_file));
    }
    EG(error_reporting) = saved->reporting;
    EG(user_error_handler_error_reporting) = saved->handler_reporting;
    PG(last_error_type) = saved->last_type;
    PG(last_error_lineno) = saved->last_line;
    PG(last_error_message) = saved->last_message;
    PG(last_error_file) = saved->last_file;
}
