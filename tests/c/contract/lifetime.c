/* Which resource is lent, and for how long: order, lifetime and invalidation. */
#include "../support/harness.h"

TEST(oldest_first_lends_in_the_order_of_release, PINNED)
{
    enum {
        COUNT = 12
    };
    f->config.flags |= LP_OLDEST_FIRST;
    open_pool(f, COUNT);
    warm(f, COUNT);
    for (int i = 0; i < 3 * COUNT; i++) {
        lp_lease lease = take(f);
        CHECK_EQ(serial_of(&lease), i % COUNT + 1);
        CHECK_OK(release(f, &lease));
    }
}

TEST(an_idle_resource_ends_with_its_lifetime_but_not_before_nine_tenths, ANY)
{
    f->config.max_lifetime_ms = 200;
    open_pool(f, 1);
    uint64_t start = now_ms();
    warm(f, 1);
    EVENTUALLY(tend(f) && f->destroyed == 1);
    /* Less a step of the coarse clock. */
    CHECK(now_ms() - start >= 180 - 10);
    CHECK_EQ(stats(f).evicted_lifetime, 1);
    CHECK_OK(drain(f, LONG_MS));
}

TEST(a_lease_outlasts_the_lifetime_and_its_resource_is_not_lent_again, ANY)
{
    f->config.max_lifetime_ms = 20;
    open_pool(f, 1);
    lp_lease lease = take(f);
    sleep_ms(60);
    tend(f);
    CHECK_EQ(f->destroyed, 0);
    CHECK_OK(release(f, &lease));
    CHECK_OK(acquire(f, LONG_MS, &lease));
    CHECK_EQ(serial_of(&lease), 2);
    CHECK_EQ(stats(f).evicted_lifetime, 1);
    CHECK_OK(discard(f, &lease));
    CHECK_OK(drain(f, LONG_MS));
}

TEST(the_lifetime_holds_without_the_maintenance_thread, ANY)
{
    lp_lease lease;
    f->config.max_lifetime_ms = 40;
    open_pool(f, 1);
    warm(f, 1);
    lp_shutdown();
    sleep_ms(80);
    CHECK_OK(acquire(f, LONG_MS, &lease));
    CHECK_EQ(serial_of(&lease), 2);
    CHECK_OK(discard(f, &lease));
    CHECK_OK(drain(f, LONG_MS));
}

TEST(invalidate_retires_idle_resources_now_and_leased_ones_on_return, ANY)
{
    open_pool(f, 3);
    warm(f, 3);
    lp_lease old = take(f);
    invalidate(f);
    CHECK_EQ(f->destroyed, 2);

    lp_lease fresh = take(f);
    CHECK_EQ(serial_of(&fresh), 4);
    CHECK_OK(release(f, &fresh));
    CHECK_OK(release(f, &old));
    CHECK_EQ(f->destroyed, 3);
    CHECK_EQ(stats(f).idle, 1);
}

TEST(an_invalidated_lease_is_not_handed_to_a_waiter, ANY)
{
    struct worker waiter;
    open_pool(f, 1);
    lp_lease old = take(f);
    worker_start(&waiter, f);
    worker_queue(&waiter);
    invalidate(f);
    CHECK_OK(release(f, &old));
    CHECK_OK(worker_result(&waiter));
    CHECK_EQ(serial_of(&waiter.lease), 2);
    CHECK_OK(worker_run(&waiter, job_discard));
    worker_exit(&waiter);
}

TEST(invalidate_reaches_another_threads_idle_resource, ANY)
{
    struct worker owner;
    open_pool(f, 1);
    worker_start(&owner, f);
    CHECK_OK(worker_run(&owner, job_warm));
    invalidate(f);
    CHECK_OK(worker_run(&owner, job_try));
    CHECK_EQ(serial_of(&owner.lease), 2);
    CHECK_OK(worker_run(&owner, job_discard));
    worker_exit(&owner);
}
