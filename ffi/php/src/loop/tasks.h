/* Tasks: a fiber, the main flow, or one of the many that a loop runs in the same fiber. */
#ifndef LANEPOOL_TASKS_H
#define LANEPOOL_TASKS_H

#include "support/globals.h"

/* Something that a task has, until `end` is called. It leaves the task by unlinking itself. */
typedef struct lanepool_task_member {
    lanepool_link link;
    void (*end)(struct lanepool_task_member *member);
} lanepool_task_member;

typedef struct lanepool_task {
    lanepool_link link; /* among the ended */
    uint64_t serial;
    lanepool_link members;
    lanepool_task_member locals; /* stands for its values of task-local properties */
} lanepool_task;

static inline zend_ulong lanepool_fiber_key(const zend_fiber_context *fiber)
{
    return (zend_ulong)fiber >> 4;
}

void lanepool_tasks_register(void);
void lanepool_tasks_begin_request(void);

/* Once PHP has freed every object, and with them every member. */
void lanepool_tasks_end_request(void);

/* The running task. The first call in one may run PHP code, and give NULL with an exception. */
lanepool_task *lanepool_task_current(void);

/* The task that a fiber or the main flow is running, or NULL where none has begun. */
lanepool_task *lanepool_task_of(const zend_fiber_context *fiber);

/* The same for the code that is running. */
static inline lanepool_task *lanepool_task_if_begun(void)
{
    return lanepool_task_of(EG(current_fiber_context));
}

static inline bool lanepool_is_main_flow(void)
{
    return !EG(active_fiber);
}

/* Ends the members of the tasks that have ended. An interrupt does so soon after each. */
void lanepool_tasks_finish_slow(void);

static zend_always_inline void lanepool_tasks_finish(void)
{
    if (UNEXPECTED(!lanepool_list_is_empty(&LANEPOOL_G(tasks).ended) ||
                   LANEPOOL_G(locals).has_dropped)) {
        lanepool_tasks_finish_slow();
    }
}

#endif
