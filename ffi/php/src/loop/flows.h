/*
 * Which flow of control is running: the main flow, a fiber or a Swoole coroutine. Each is known by
 * a fiber context, which is only a key. Swoole makes up one for each coroutine, and reports its
 * switches to PHP's fiber observers, while swoole.enable_fiber_mock is on.
 */
#ifndef LANEPOOL_FLOWS_H
#define LANEPOOL_FLOWS_H

#include "support/globals.h"

#include <Zend/zend_fibers.h>

void lanepool_flows_register(void);
void lanepool_flows_begin_request(void);
void lanepool_flows_end_request(void);

static inline zend_ulong lanepool_flow_key(const zend_fiber_context *flow)
{
    return (zend_ulong)flow >> 4;
}

static inline const zend_fiber_context *lanepool_current_flow(void)
{
    return LANEPOOL_G(flows).strand->running;
}

/* The running flow, as a task of support/task_leases.h. Only flows that lie a multiple of 32 GiB
 * apart have the same number. */
static inline uint32_t lanepool_current_flow_key(void)
{
    return (uint32_t)(lanepool_flow_key(lanepool_current_flow()) << 1 | 1);
}

static inline bool lanepool_is_main_flow(void)
{
    return lanepool_current_flow() == EG(main_fiber_context);
}

static inline bool lanepool_is_fiber(void)
{
    return lanepool_current_flow() != LANEPOOL_G(flows).strand->own;
}

/* Also true in a fiber that a coroutine runs. */
static inline bool lanepool_is_in_coroutine(void)
{
    return LANEPOOL_G(flows).strand != &LANEPOOL_G(flows).main;
}

static inline bool lanepool_coroutines_exist(void)
{
    return LANEPOOL_G(flows).coroutines && zend_hash_num_elements(LANEPOOL_G(flows).coroutines);
}

/* The flow that started or resumed `flow`, which is running or waits for a fiber that is. NULL
 * unless `flow` is a fiber. */
const zend_fiber_context *lanepool_caller_of(const zend_fiber_context *flow);

#endif
