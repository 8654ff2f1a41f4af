/* Leak reports. The engine says when one is due, and the slot knows where its lease was taken. */
#ifndef LANEPOOL_LEAK_H
#define LANEPOOL_LEAK_H

#include "support/globals.h"

/* All zeros is "unknown". */
typedef struct lanepool_site {
    zend_string *file;
    uint32_t line;
} lanepool_site;

/* Sets it to the innermost line of PHP code that is running. */
void lanepool_site_record(lanepool_site *site);
void lanepool_site_free(lanepool_site *site);

void lanepool_leak_report(const struct lanepool_driver *driver, const lanepool_site *site,
                          uint64_t held_ms);

#endif
