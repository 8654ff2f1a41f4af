/* Acquiring and releasing, with nobody waiting. */
#include "../support/harness.h"

#include <string.h>

TEST(resources_are_made_on_demand_and_reused_newest_first, ANY)
{
    open_pool(f, 4);
    CHECK_EQ(f->created, 0);
    warm(f, 3);

    lp_lease first = take(f);
    lp_lease second = take(f);
    CHECK_EQ(serial_of(&first), 3);
    CHECK_EQ(serial_of(&second), 2);

    lp_stats now = stats(f);
    CHECK_EQ(now.max_size, 4);
    CHECK_EQ(now.in_use, 2);
    CHECK_EQ(now.idle, 1);
    CHECK_EQ(now.idle_elsewhere, 0);
    CHECK_EQ(now.acquired, 5);
    CHECK_EQ(now.created, 3);
    CHECK_EQ(now.waits, 0);
    CHECK_OK(release(f, &first));
    CHECK_OK(release(f, &second));
}

TEST(a_try_on_a_full_pool_is_refused_and_writes_no_lease, ANY)
{
    open_pool(f, 1);
    lp_lease held = take(f);
    lp_lease untouched = {.size = 7, .resource = f};
    CHECK_EQ(acquire(f, LP_NO_WAIT, &untouched), LP_SATURATED);
    CHECK(untouched.size == 7 && untouched.resource == f);
    CHECK_EQ(stats(f).saturated, 1);
    CHECK_OK(release(f, &held));
}

TEST(a_lease_may_be_moved, ANY)
{
    open_pool(f, 1);
    lp_lease original = take(f);
    lp_lease moved = original;
    memset(&original, 0xff, sizeof original);
    CHECK_OK(release(f, &moved));
    CHECK_EQ(stats(f).idle, 1);
}

TEST(discard_destroys_the_resource_and_frees_its_permit, ANY)
{
    open_pool(f, 1);
    lp_lease lease = take(f);
    CHECK_OK(discard(f, &lease));
    CHECK_EQ(f->destroyed, 1);
    CHECK_EQ(stats(f).evicted_discard, 1);

    lease = take(f);
    CHECK_EQ(serial_of(&lease), 2);
    CHECK_OK(release(f, &lease));
}

TEST(a_failed_create_is_reported_and_loses_no_permit, ANY)
{
    open_pool(f, 1);
    lp_lease lease;
    f->create_fails = true;
    CHECK_EQ(acquire(f, LP_NO_WAIT, &lease), LP_CREATE_FAILED);
    CHECK_EQ(acquire(f, LONG_MS, &lease), LP_CREATE_FAILED);
    CHECK_EQ(acquire(f, LP_FOREVER, &lease), LP_CREATE_FAILED);
    CHECK_EQ(stats(f).failed, 3);
    CHECK_EQ(stats(f).created, 0);
    f->create_fails = false;
}

static void check_full(struct fixture *f)
{
    lp_lease lease;
    CHECK_EQ(stats(f).in_use, 1);
    CHECK_EQ(acquire(f, LP_NO_WAIT, &lease), LP_SATURATED);
}

TEST(a_permit_is_held_throughout_creation_and_destruction, ANY)
{
    open_pool(f, 1);
    f->on_create = check_full;
    f->on_destroy = check_full;
    lp_lease lease = take(f);
    CHECK_OK(discard(f, &lease));
    CHECK_EQ(stats(f).saturated, 2);
    f->on_create = NULL;
    f->on_destroy = NULL;
}

TEST(a_portable_lease_may_end_on_another_thread, PORTABLE)
{
    struct worker other;
    open_pool(f, 1);
    worker_start(&other, f);
    other.lease = take(f);
    CHECK_OK(worker_run(&other, job_release));
    other.lease = take(f);
    CHECK_EQ(serial_of(&other.lease), 1);
    CHECK_OK(worker_run(&other, job_discard));
    CHECK_EQ(f->destroyed, 1);
    worker_exit(&other);
}

static int make_null(void *user_data, void **resource)
{
    (void)user_data;
    *resource = NULL;
    return 0;
}

TEST(only_create_is_required_and_null_is_a_resource, CALLBACKS)
{
    lp_config config = LP_CONFIG_INIT;
    config.portable = f->config.portable;
    config.create = make_null;
    lp_pool *pool = NULL;
    lp_lease lease = {.resource = f};
    CHECK_OK(lp_pool_new(&config, &pool));
    CHECK_OK(lp_acquire(pool, &lease));
    CHECK(lease.resource == NULL);
    CHECK_OK(lp_release(pool, &lease));
    CHECK_OK(lp_acquire(pool, &lease));
    CHECK_OK(lp_discard(pool, &lease));
    CHECK_OK(lp_pool_free(pool));
}
