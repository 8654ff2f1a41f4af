/* What becomes of a thread's slots when it exits or leaves. */
#include "../support/harness.h"

/* Leaves one slot idle and one leased. The step form's caller frees pinned resources itself. */
static lp_status job_keep_two(struct worker *worker)
{
    struct fixture *f = worker->fixture;
    worker->lease = take(f);
    lp_lease idle = take(f);
    CHECK_OK(release(f, &idle));
    if (f->steps && !f->config.portable) {
        destroy_resource(f, idle.resource);
        destroy_resource(f, worker->lease.resource);
    }
    return LP_OK;
}

static lp_status job_leave(struct worker *worker)
{
    return lp_pool_leave(worker->fixture->pool);
}

static void check_refunded(const struct fixture *f)
{
    CHECK_EQ(f->destroyed, 2);
    CHECK_EQ(stats(f).idle, 0);
    CHECK_EQ(stats(f).in_use, 0);
}

TEST(an_exit_refunds_idle_and_leased_pinned_slots, PINNED)
{
    struct worker worker;
    open_pool(f, 2);
    worker_start(&worker, f);
    CHECK_OK(worker_run(&worker, job_keep_two));
    worker_exit(&worker);
    check_refunded(f);
    CHECK_EQ(release(f, &worker.lease), LP_STALE_LEASE);
}

TEST(an_exit_serves_a_waiter, PINNED)
{
    struct worker holder;
    struct worker waiter;
    open_pool(f, 2);
    worker_start(&holder, f);
    CHECK_OK(worker_run(&holder, job_keep_two));
    worker_start(&waiter, f);
    worker_queue(&waiter);
    worker_exit(&holder);
    CHECK_OK(worker_result(&waiter));
    CHECK_OK(worker_run(&waiter, job_discard));
    worker_exit(&waiter);
}

TEST(a_later_thread_inherits_no_pinned_slot_or_lease, PINNED)
{
    struct worker dead;
    struct worker heir;
    open_pool(f, 2);
    worker_start(&dead, f);
    CHECK_OK(worker_run(&dead, job_keep_two));
    worker_exit(&dead);

    worker_start(&heir, f);
    CHECK_OK(worker_run(&heir, job_try));
    lp_lease own = heir.lease;
    CHECK_EQ(serial_of(&own), 3);
    heir.lease = dead.lease;
    CHECK_EQ(worker_run(&heir, job_release), LP_STALE_LEASE);
    heir.lease = own;
    CHECK_OK(worker_run(&heir, job_discard));
    worker_exit(&heir);
}

TEST(portable_slots_and_leases_survive_leaving_and_exit, PORTABLE)
{
    struct worker worker;
    open_pool(f, 2);
    worker_start(&worker, f);
    CHECK_OK(worker_run(&worker, job_keep_two));
    CHECK_OK(worker_run(&worker, job_leave));
    worker_exit(&worker);

    CHECK_OK(release(f, &worker.lease));
    warm(f, 2);
    CHECK_EQ(f->created, 2);
    CHECK_EQ(f->destroyed, 0);
}

TEST(leaving_refunds_like_an_exit_and_the_thread_may_come_back, PINNED)
{
    struct worker worker;
    open_pool(f, 2);
    CHECK_OK(lp_pool_leave(f->pool));
    worker_start(&worker, f);
    CHECK_OK(worker_run(&worker, job_keep_two));
    CHECK_OK(worker_run(&worker, job_leave));
    check_refunded(f);
    CHECK_EQ(worker_run(&worker, job_release), LP_STALE_LEASE);

    CHECK_OK(worker_run(&worker, job_try));
    CHECK_OK(worker_run(&worker, job_discard));
    worker_exit(&worker);
}

static lp_status job_defer(struct worker *worker)
{
    CHECK_EQ(pthread_setspecific(*(pthread_key_t *)worker->argument, worker), 0);
    return LP_OK;
}

/* Ends the thread, with `destructor` among the destructors of its thread-specific data. */
static void exit_through(struct worker *worker, void (*destructor)(void *))
{
    pthread_key_t key;
    CHECK_EQ(pthread_key_create(&key, destructor), 0);
    worker->argument = &key;
    CHECK_OK(worker_run(worker, job_defer));
    worker->result = LP_INTERNAL;
    worker_exit(worker);
    worker->argument = NULL;
    CHECK_EQ(pthread_key_delete(key), 0);
}

static void release_at_exit(void *argument)
{
    struct worker *worker = argument;
    worker->result = job_release(worker);
}

TEST(a_lease_may_be_released_from_a_key_destructor, CALLBACKS | PORTABLE)
{
    struct worker worker;
    open_pool(f, 1);
    worker_start(&worker, f);
    CHECK_OK(worker_run(&worker, job_acquire));
    exit_through(&worker, release_at_exit);

    /* The library's own exit handler may have ended a pinned lease first. */
    CHECK(worker.result == LP_OK || (!f->config.portable && worker.result == LP_STALE_LEASE));
    CHECK_EQ(f->destroyed, f->config.portable ? 0 : 1);
}

static void acquire_at_exit(void *argument)
{
    struct worker *worker = argument;
    worker->result = job_try(worker);
    if (worker->result == LP_OK) {
        worker->result = job_release(worker);
    }
}

TEST(an_acquire_from_a_key_destructor_strands_nothing, CALLBACKS | PORTABLE)
{
    open_pool(f, 1);
    for (int first_use = 0; first_use <= 1; first_use++) {
        struct worker worker;
        worker_start(&worker, f);
        if (!first_use) {
            CHECK_OK(worker_run(&worker, job_warm));
        }
        exit_through(&worker, acquire_at_exit);
        CHECK_OK(worker.result);
        CHECK_EQ(stats(f).idle_elsewhere, 0);
    }
}

TEST(a_new_thread_destroys_what_timed_out_while_there_was_none, (STEPS & PORTABLE))
{
    struct worker worker;
    f->config.idle_timeout_ms = 20;
    open_pool(f, 1);
    worker_start(&worker, f);
    CHECK_OK(worker_run(&worker, job_try));
    CHECK_OK(worker_run(&worker, job_release));
    CHECK_OK(lp_pool_leave(f->pool));
    worker_exit(&worker);
    EVENTUALLY(stats(f).evicted_idle_timeout == 1);

    lp_lease lease = take(f);
    CHECK_EQ(serial_of(&lease), 2);
    CHECK_OK(release(f, &lease));
}
