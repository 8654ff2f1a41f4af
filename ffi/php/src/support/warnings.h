/* Takes the engine's warnings to PHP's log. They come on any thread, and only one of PHP's may
 * write there, so each is kept until such a thread asks. */
#ifndef LANEPOOL_WARNINGS_H
#define LANEPOOL_WARNINGS_H

#include <stdatomic.h>

extern atomic_bool lanepool_has_warnings;

void lanepool_warnings_register(void);
void lanepool_warnings_log_slow(void);

/* Logs those that are kept. Relaxed: the flag is only a hint, and is read again at the next call.
 */
static inline void lanepool_warnings_log(void)
{
    if (atomic_load_explicit(&lanepool_has_warnings, memory_order_relaxed)) {
        lanepool_warnings_log_slow();
    }
}

#endif
