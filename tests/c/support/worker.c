#include "harness.h"

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (;;) {
        CHECK_EQ(sem_wait(&worker->posted), 0);
        if (!worker->next) {
            return NULL;
        }
        worker->result = worker->next(worker);
        CHECK_EQ(sem_post(&worker->done), 0);
    }
}

void worker_start(struct worker *worker, struct fixture *f)
{
    *worker = (struct worker){.fixture = f};
    CHECK_EQ(sem_init(&worker->posted, 0, 0), 0);
    CHECK_EQ(sem_init(&worker->done, 0, 0), 0);
    CHECK_EQ(pthread_create(&worker->thread, NULL, work, worker), 0);
}

void worker_post(struct worker *worker, job *next)
{
    worker->next = next;
    CHECK_EQ(sem_post(&worker->posted), 0);
}

lp_status worker_result(struct worker *worker)
{
    CHECK_EQ(sem_wait(&worker->done), 0);
    return worker->result;
}

lp_status worker_run(struct worker *worker, job *next)
{
    worker_post(worker, next);
    return worker_result(worker);
}

void worker_queue(struct worker *worker)
{
    uint32_t before = stats(worker->fixture).waiting;
    worker_post(worker, job_acquire);
    EVENTUALLY(stats(worker->fixture).waiting > before);
}

void worker_exit(struct worker *worker)
{
    worker_post(worker, NULL);
    CHECK_EQ(pthread_join(worker->thread, NULL), 0);
    sem_destroy(&worker->posted);
    sem_destroy(&worker->done);
}

lp_status job_acquire(struct worker *worker)
{
    return acquire(worker->fixture, LP_FOREVER, &worker->lease);
}

lp_status job_try(struct worker *worker)
{
    return acquire(worker->fixture, LP_NO_WAIT, &worker->lease);
}

lp_status job_release(struct worker *worker)
{
    return release(worker->fixture, &worker->lease);
}

lp_status job_discard(struct worker *worker)
{
    return discard(worker->fixture, &worker->lease);
}

lp_status job_warm(struct worker *worker)
{
    warm(worker->fixture, 1);
    return LP_OK;
}

lp_status job_evict(struct worker *worker)
{
    evict(worker->fixture);
    return LP_OK;
}
