/* Resizing, the cap on waiters, and draining. */
#include "../support/harness.h"

TEST(growth_serves_a_waiter, ANY)
{
    struct worker waiter;
    open_pool(f, 1);
    lp_lease held = take(f);
    worker_start(&waiter, f);
    worker_queue(&waiter);
    resize(f, 2);
    CHECK_OK(worker_result(&waiter));
    CHECK_EQ(stats(f).max_size, 2);
    CHECK_OK(worker_run(&waiter, job_discard));
    worker_exit(&waiter);
    CHECK_OK(release(f, &held));
}

TEST(a_shrink_retires_just_the_idle_surplus, ANY)
{
    open_pool(f, 5);
    warm(f, 5);
    resize(f, 2);
    CHECK_EQ(f->destroyed, 3);
    CHECK_EQ(stats(f).idle, 2);
}

TEST(nothing_is_made_over_the_limit_and_the_last_size_holds, ANY)
{
    lp_lease leases[10];
    lp_lease extra;
    open_pool(f, 10);
    for (int i = 0; i < 10; i++) {
        leases[i] = take(f);
    }
    resize(f, 2);
    resize(f, 4);
    for (int i = 0; i < 10; i++) {
        if (i <= 6) {
            CHECK_EQ(acquire(f, LP_NO_WAIT, &extra), LP_SATURATED);
        }
        CHECK_OK(release(f, &leases[i * 3 % 10]));
    }
    CHECK_EQ(f->destroyed, 6);

    for (int i = 0; i < 4; i++) {
        leases[i] = take(f);
    }
    CHECK_EQ(acquire(f, LP_NO_WAIT, &extra), LP_SATURATED);
    for (int i = 0; i < 4; i++) {
        CHECK_OK(release(f, &leases[i]));
    }
    CHECK_EQ(f->created, 10);
}

TEST(a_size_out_of_range_is_refused, ANY)
{
    struct fixture no_minimum;
    open_alike(&no_minimum, f, 1);
    CHECK_EQ(lp_pool_resize(no_minimum.pool, 0), LP_BAD_ARGUMENT);
    fixture_finish(&no_minimum);

    f->config.min_size = 2;
    open_pool(f, 3);
    CHECK_EQ(lp_pool_resize(f->pool, 1), LP_BAD_ARGUMENT);
    CHECK_EQ(lp_pool_resize(f->pool, LP_MAX_SIZE + 1), LP_BAD_ARGUMENT);
    CHECK_EQ(stats(f).max_size, 3);
    resize(f, LP_MAX_SIZE);
    resize(f, 2);
}

TEST(a_full_queue_refuses_until_a_waiter_leaves, ANY)
{
    struct worker waiter;
    lp_lease lease;
    f->config.max_waiters = 1;
    open_pool(f, 1);
    lp_lease held = take(f);
    worker_start(&waiter, f);
    worker_queue(&waiter);
    CHECK_EQ(acquire(f, LONG_MS, &lease), LP_TOO_MANY_WAITERS);
    CHECK_EQ(acquire(f, LP_NO_WAIT, &lease), LP_SATURATED);
    CHECK_EQ(stats(f).rejected, 1);
    CHECK_EQ(stats(f).waiting, 1);

    CHECK_OK(release(f, &held));
    CHECK_OK(worker_result(&waiter));
    CHECK_EQ(acquire(f, 5, &lease), LP_TIMEOUT);
    CHECK_OK(worker_run(&waiter, job_discard));
    worker_exit(&waiter);
}

TEST(a_drain_closes_the_pool_and_times_out_on_a_lease, ANY)
{
    lp_lease lease;
    open_pool(f, 2);
    warm(f, 2);
    lp_lease held = take(f);
    uint64_t start = now_ms();
    CHECK_EQ(drain(f, 20), LP_TIMEOUT);
    CHECK(now_ms() - start >= 20);
    CHECK_EQ(drain(f, LP_NO_WAIT), LP_TIMEOUT);
    CHECK_EQ(f->destroyed, 1);
    CHECK_EQ(acquire(f, LP_NO_WAIT, &lease), LP_CLOSED);

    CHECK_OK(release(f, &held));
    CHECK_OK(drain(f, LP_NO_WAIT));
    CHECK_EQ(f->destroyed, 2);
}

static lp_status job_drain(struct worker *worker)
{
    lp_status status = drain(worker->fixture, LP_FOREVER);
    CHECK_EQ(worker->fixture->live, 0);
    return status;
}

TEST(every_drain_ends_when_the_last_resource_has_been_destroyed, ANY)
{
    struct worker drainers[2];
    lp_lease lease;
    open_pool(f, 1);
    lp_lease held = take(f);
    for (int i = 0; i < 2; i++) {
        worker_start(&drainers[i], f);
        worker_post(&drainers[i], job_drain);
    }
    CHECK_EQ(acquire(f, LONG_MS, &lease), LP_CLOSED);
    sleep_ms(10);
    CHECK_OK(release(f, &held));
    for (int i = 0; i < 2; i++) {
        CHECK_OK(worker_result(&drainers[i]));
        worker_exit(&drainers[i]);
    }
}
