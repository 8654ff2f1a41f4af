/*
 * Programs set an attribute, make a call, and set the attribute back. Attributes belong to the
 * object, so no other task may run in between: it would have its errors silenced, for example.
 * A task's calls therefore block from its change of an attribute until it changes that again, or is
 * suspended in some other way. What the object's maker sets before any switch is configuration.
 */
#ifndef LANEPOOL_PDO_TOGGLES_H
#define LANEPOOL_PDO_TOGGLES_H

#include "support/globals.h"

/* Times are counts of the switches between flows. */
typedef struct lanepool_toggles {
    uint64_t made_at;
    uint64_t changed_at;
    uint64_t attributes; /* a bit for each that has been changed then, and not back */
} lanepool_toggles;

static inline bool lanepool_toggles_are_pending(const lanepool_toggles *self)
{
    return self->attributes && self->changed_at == LANEPOOL_G(flows).switches;
}

static inline void lanepool_toggles_note_change(lanepool_toggles *self, zend_long attribute)
{
    const uint64_t now = LANEPOOL_G(flows).switches;

    if (now != self->made_at) {
        /* PDO's attributes count from 0, and a driver's from 1000, which is bit 40. */
        self->attributes = (now == self->changed_at ? self->attributes : 0) ^
                           (UINT64_C(1) << ((zend_ulong)attribute % 64));
        self->changed_at = now;
    }
}

#endif
