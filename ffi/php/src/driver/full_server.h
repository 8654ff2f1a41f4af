/* Telling the engine that a resource could not be made because its server is full. The acquire may
 * then go on and succeed, so the factory's exception is set aside until its result is known. */
#ifndef LANEPOOL_FULL_SERVER_H
#define LANEPOOL_FULL_SERVER_H

#include "driver/driver.h"

/* Whether that is why the last resource could not be made. Ask once. */
bool lanepool_has_met_full_server(lanepool_driver *driver);

/* Answers such an LP_DO_CREATE, and gives the next step or the result. If the operation
 * survives the failure, the exception moves to `set_aside`, in place of the one that was there. */
lp_status lanepool_resume_on_full_server(lanepool_driver *driver, lp_op *op,
                                         zend_object **set_aside);

/* Throws an exception that was set aside, if any, if `result` is its failure, and otherwise drops
 * it. */
void lanepool_settle_refusal(zend_object *set_aside, lp_status result);

#endif
