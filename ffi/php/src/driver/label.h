/* What messages call a pool. */
#ifndef LANEPOOL_LABEL_H
#define LANEPOOL_LABEL_H

#include "support/globals.h"

/* One line of valid UTF-8: `"name"`, escaped and perhaps cut short, or `#id` without a name. */
typedef struct lanepool_label {
    char text[256];
} lanepool_label;

lanepool_label lanepool_label_of(const struct lanepool_driver *driver);

#endif
