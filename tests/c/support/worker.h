/* Another thread, which runs the jobs that a test gives it and sleeps outside the pool between. */
#ifndef WORKER_H
#define WORKER_H

#include "fixture.h"

#include <pthread.h>
#include <semaphore.h>

struct worker;
typedef lp_status job(struct worker *worker);

struct worker {
    struct fixture *fixture;
    lp_lease lease; /* what the jobs below acquire and end */
    void *argument; /* for a test's own jobs */

    pthread_t thread;
    sem_t posted;
    sem_t done;
    job *next;
    lp_status result;
};

void worker_start(struct worker *worker, struct fixture *f);
void worker_post(struct worker *worker, job *next);
lp_status worker_result(struct worker *worker);
/* Posts a job, and waits for its result. */
lp_status worker_run(struct worker *worker, job *next);
/* Posts an unlimited acquire, and returns once that is in the queue. */
void worker_queue(struct worker *worker);
void worker_exit(struct worker *worker);

lp_status job_acquire(struct worker *worker);
lp_status job_try(struct worker *worker);
lp_status job_release(struct worker *worker);
lp_status job_discard(struct worker *worker);
/* Leaves one slot idle in the worker's lane. */
lp_status job_warm(struct worker *worker);
/* Evicts, so that the worker leaves no idle slot behind in the step form. */
lp_status job_evict(struct worker *worker);

#endif
