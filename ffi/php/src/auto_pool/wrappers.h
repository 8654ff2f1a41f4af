/* Wrapping PHP's functions and methods that connect. While lanepool.auto_pool is off, each wrapper
 * only calls the original. */
#ifndef LANEPOOL_AUTO_POOL_WRAPPERS_H
#define LANEPOOL_AUTO_POOL_WRAPPERS_H

#include "support/wires.h"
#include "wires/client.h"

/* Each replaces a handler and gives the original, or NULL where there is none. The second does so
 * in the class and in those of PHP's own that extend it. They are for the module's start-up, since
 * a script's classes copy the handlers that they inherit. */
zif_handler lanepool_wrap_function(const char *lowercase_name, zif_handler wrapper);
zif_handler lanepool_wrap_method(const char *lowercase_class, const char *lowercase_name,
                                 zif_handler wrapper);

/* Calls `original`, with any call to connect in it served from a pool. */
void lanepool_call_pooled(lanepool_lender *lender, zif_handler original,
                          INTERNAL_FUNCTION_PARAMETERS);

/* A call to connect of a driver that has no seam. Only its permit is pooled. */
typedef struct lanepool_unseamed_call {
    lanepool_client client;
    zend_string *name; /* of the budget */
    zif_handler original;
    zend_execute_data *execute_data;
    zval *return_value;
    /* Says whether the original has connected. */
    bool (*has_connected)(const struct lanepool_unseamed_call *call);
    /* Gives the driver's usual error. */
    void (*fail)(const struct lanepool_unseamed_call *call, const char *reason);
    lanepool_wire *wire;
} lanepool_unseamed_call;

/* Makes the call once there is a permit, and frees its name. Gives NULL, or a wire on which the
 * caller has to call lanepool_wire_note_closed() when the connection has been closed. */
lanepool_wire *lanepool_call_with_permit(lanepool_unseamed_call *call);

/* The text of a call's argument, counted from 1. NULL if that is not a string. */
const char *lanepool_text_argument(zend_execute_data *execute_data, uint32_t position);

#endif
