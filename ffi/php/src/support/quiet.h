/* Hides the PHP warnings that a client library raises while Lanepool itself uses a connection.
 * No fiber may be switched meanwhile, since its warnings would be hidden too. */
#ifndef LANEPOOL_QUIET_H
#define LANEPOOL_QUIET_H

#include "support/globals.h"

/* What a warning would reach or change: the script's handler, the log and error_get_last(). */
typedef struct lanepool_quiet {
    int reporting;
    int handler_reporting;
    int last_type;
    int last_line;
    zend_string *last_message;
    zend_string *last_file;
} lanepool_quiet;

void lanepool_quiet_enter(lanepool_quiet *saved);
void lanepool_quiet_leave(const lanepool_quiet *saved);

#endif
