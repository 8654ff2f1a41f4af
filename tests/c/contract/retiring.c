/* Close, evict, the idle timeout, and the end of a pool. */
#include "../support/harness.h"

static bool has_destroyed(struct fixture *f, int count)
{
    return tend(f) && f->destroyed == count;
}

TEST(close_retires_idle_resources_now_and_leased_ones_on_return, ANY)
{
    lp_lease lease;
    open_pool(f, 3);
    warm(f, 3);
    lp_lease held = take(f);
    close_pool(f);
    close_pool(f);
    CHECK_EQ(f->destroyed, 2);
    CHECK_EQ(acquire(f, LP_NO_WAIT, &lease), LP_CLOSED);
    CHECK_EQ(acquire(f, LONG_MS, &lease), LP_CLOSED);
    CHECK_EQ(acquire(f, LP_FOREVER, &lease), LP_CLOSED);

    CHECK_OK(release(f, &held));
    CHECK_EQ(f->destroyed, 3);
    CHECK_EQ(stats(f).closed, 3);
    CHECK_EQ(stats(f).evicted_shutdown, 3);
}

TEST(close_fails_every_waiter, ANY)
{
    struct worker waiters[3];
    open_pool(f, 1);
    lp_lease held = take(f);
    for (int i = 0; i < 3; i++) {
        worker_start(&waiters[i], f);
        worker_queue(&waiters[i]);
    }
    close_pool(f);
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(worker_result(&waiters[i]), LP_CLOSED);
        worker_exit(&waiters[i]);
    }
    CHECK_OK(release(f, &held));
}

TEST(a_resource_that_was_being_made_during_close_is_destroyed, ANY)
{
    lp_lease lease;
    open_pool(f, 1);
    f->on_create = close_pool;
    CHECK_EQ(acquire(f, LP_FOREVER, &lease), LP_CLOSED);
    CHECK_EQ(f->destroyed, 1);
}

TEST(evict_retires_only_idle_resources, ANY)
{
    open_pool(f, 3);
    CHECK_EQ(evict(f), 0);
    warm(f, 3);
    lp_lease held = take(f);
    CHECK_EQ(evict(f), 2);
    CHECK_EQ(f->destroyed, 2);
    CHECK_EQ(stats(f).evicted_evict, 2);

    CHECK_OK(release(f, &held));
    CHECK_EQ(stats(f).idle, 1);
    CHECK_OK(lp_pool_evict(f->pool, NULL));
    CHECK(has_destroyed(f, 3));
}

TEST(a_slot_evicted_from_another_thread_is_never_leased_again, ANY)
{
    struct worker owner;
    open_pool(f, 1);
    worker_start(&owner, f);
    CHECK_OK(worker_run(&owner, job_warm));
    CHECK_EQ(evict(f), f->config.portable ? 1 : 0);
    CHECK_EQ(f->destroyed, f->config.portable ? 1 : 0);

    CHECK_OK(worker_run(&owner, job_try));
    CHECK_EQ(serial_of(&owner.lease), 2);
    CHECK_OK(worker_run(&owner, job_discard));
    worker_exit(&owner);
}

TEST(idle_resources_time_out_but_never_early_and_leased_ones_stay, ANY)
{
    f->config.idle_timeout_ms = 50;
    open_pool(f, 3);
    lp_lease held = take(f);
    uint64_t start = now_ms();
    warm(f, 2);
    EVENTUALLY(has_destroyed(f, 1) || f->destroyed > 1);
    CHECK(now_ms() - start >= 50);
    EVENTUALLY(has_destroyed(f, 2) && stats(f).evicted_idle_timeout == 2);

    CHECK_EQ(serial_of(&held), 1);
    CHECK_OK(release(f, &held));
    close_pool(f);
}

TEST(an_idle_timeout_of_zero_is_never, ANY)
{
    f->config.idle_timeout_ms = 0;
    open_pool(f, 1);
    warm(f, 1);
    sleep_ms(50);
    warm(f, 1);
    CHECK_EQ(f->created, 1);
}

TEST(maintenance_starts_again_after_a_shutdown, ANY)
{
    lp_shutdown();
    f->config.idle_timeout_ms = 10;
    open_pool(f, 1);
    for (int round = 1; round <= 3; round++) {
        warm(f, 1);
        EVENTUALLY(has_destroyed(f, round));
        lp_shutdown();
    }
    close_pool(f);
}

TEST(free_destroys_idle_resources_and_then_finalizes, CALLBACKS)
{
    open_pool(f, 2);
    warm(f, 2);
    CHECK_EQ(f->finalized, 0);
    CHECK_OK(lp_pool_free(f->pool));
    f->pool = NULL;
    CHECK_EQ(f->destroyed, 2);
    EVENTUALLY(f->finalized);
}

static void free_under_a_sleeper(struct fixture *f, struct worker *sleeper)
{
    open_pool(f, 1);
    worker_start(sleeper, f);
    CHECK_OK(worker_run(sleeper, job_warm));
    CHECK_OK(lp_pool_free(f->pool));
    f->pool = NULL;
    CHECK_EQ(f->destroyed, f->config.portable ? 1 : 0);
    CHECK(f->config.portable || !f->finalized);
}

static lp_status job_call_into_another_pool(struct worker *worker)
{
    call_into_another_pool(worker->fixture);
    return LP_OK;
}

TEST(another_threads_slot_outlives_free_at_most_until_its_next_call, CALLBACKS)
{
    struct worker sleeper;
    free_under_a_sleeper(f, &sleeper);
    CHECK_OK(worker_run(&sleeper, job_call_into_another_pool));
    CHECK_EQ(f->destroyed, 1);
    EVENTUALLY(f->finalized);
    worker_exit(&sleeper);
}

TEST(another_threads_slot_outlives_free_at_most_until_its_exit, CALLBACKS)
{
    struct worker sleeper;
    free_under_a_sleeper(f, &sleeper);
    worker_exit(&sleeper);
    CHECK_EQ(f->destroyed, 1);
    EVENTUALLY(f->finalized);
}
