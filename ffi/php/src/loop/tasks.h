/* Tasks: a flow of control, or one of the many jobs that a loop runs in the same fiber. */
#ifndef LANEPOOL_TASKS_H
#define LANEPOOL_TASKS_H

#include "loop/flows.h"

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

void lanepool_tasks_register(void);
void lanepool_tasks_begin_request(void);

/* Once PHP has freed every object, and with them every member. */
void lanepool_tasks_end_request(void);

/* The running task. The first call in one may run PHP code, and give NULL with an exception. */
lanepool_task *lanepool_task_current(void);

/* The task that a flow is running, or NULL where none has begun. */
lanepool_task *lanepool_task_of(const zend_fiber_context *flow);

/* The same for the code that is running. */
static inline lanepool_task *lanepool_task_if_begun(void)
{
    return lanepool_task_of(lanepool_current_flow());
}

/* Ends the task of a flow that is over, if it has one. This runs no PHP code. */
void lanepool_task_end_of(const zend_fiber_context *flow);

static zend_always_inline bool lanepool_tasks_are_unfinished(void)
{
    return !lanepool_list_is_empty(&LANEPOOL_G(tasks).ended) || LANEPOOL_G(locals).has_dropped;
}

/* Ends the members of the tasks that have ended. An interrupt does so soon after each. */
void lanepool_tasks_finish_slow(void);

static zend_always_inline void lanepool_tasks_finish(void)
{
    if (UNEXPECTED(lanepool_tasks_are_unfinished())) {
        lanepool_tasks_finish_slow();
    }
}

#endif
