/* The descriptor behind a PHP value. */
#ifndef LANEPOOL_DESCRIPTOR_H
#define LANEPOOL_DESCRIPTOR_H

#include "support/globals.h"

/* Each gives an open descriptor, which stays its owner's, or returns false. A stream wrapper that
 * is written in PHP may throw. */
bool lanepool_descriptor_of_stream(php_stream *stream, int *descriptor);
bool lanepool_descriptor_of(zval *stream_or_int, int *descriptor);

#endif
