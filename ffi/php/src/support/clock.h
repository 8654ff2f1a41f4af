/* The engine's clock. */
#ifndef LANEPOOL_CLOCK_H
#define LANEPOOL_CLOCK_H

#include <stdint.h>
#include <time.h>

/* In nanoseconds. */
static inline uint64_t lanepool_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* As poll() wants it: rounded up, and -1 for a deadline of 0, which is none. */
static inline int lanepool_ms_until(uint64_t deadline)
{
    if (!deadline) {
        return -1;
    }
    const uint64_t now = lanepool_now();
    return deadline > now ? (int)((deadline - now + 999999) / 1000000) : 0;
}

#endif
