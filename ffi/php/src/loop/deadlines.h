/* The waiters that have deadlines, in a heap, so that the loop needs one timer for all. */
#ifndef LANEPOOL_DEADLINES_H
#define LANEPOOL_DEADLINES_H

#include "loop/waiting.h"

/* Each in the heap is a reason for the loop to live. */
void lanepool_deadline_add(lanepool_waiter *waiter);

/* Does nothing for one that is not in the heap. */
void lanepool_deadline_remove(lanepool_waiter *waiter);

/* The earliest, or 0. */
uint64_t lanepool_first_deadline(void);

#endif
