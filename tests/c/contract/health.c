/* Validating, resetting and the periodic check. */
#include "../support/harness.h"

TEST(only_a_used_resource_is_validated, ANY)
{
    use_validate(f);
    open_pool(f, 1);
    warm(f, 1);
    CHECK_EQ(f->validations, 0);
    warm(f, 1);
    warm(f, 1);
    CHECK_EQ(f->validations, 2);
    CHECK_EQ(f->created, 1);
    CHECK_EQ(stats(f).acquired, 3);
}

TEST(an_acquire_goes_past_invalid_resources_to_a_good_one, ANY)
{
    use_validate(f);
    open_pool(f, 3);
    lp_lease leases[] = {take(f), take(f), take(f)};
    spoil(&leases[1]);
    spoil(&leases[2]);
    for (int i = 0; i < 3; i++) {
        CHECK_OK(release(f, &leases[i]));
    }
    lp_lease lease = take(f);
    CHECK_EQ(serial_of(&lease), 1);
    CHECK_EQ(f->destroyed, 2);
    CHECK_EQ(stats(f).evicted_unhealthy, 2);
    CHECK_EQ(stats(f).acquired, 4);
    CHECK_OK(release(f, &lease));
}

TEST(a_waiter_that_is_handed_an_invalid_resource_keeps_its_turn, ANY)
{
    struct worker waiters[2];
    use_validate(f);
    f->config.patience_us = 0;
    open_pool(f, 1);
    lp_lease held = take(f);
    for (int i = 0; i < 2; i++) {
        worker_start(&waiters[i], f);
        worker_queue(&waiters[i]);
    }
    spoil(&held);
    CHECK_OK(release(f, &held));
    for (int i = 0; i < 2; i++) {
        CHECK_OK(worker_result(&waiters[i]));
        CHECK_EQ(serial_of(&waiters[i].lease), i + 2);
        CHECK_OK(worker_run(&waiters[i], job_discard));
        worker_exit(&waiters[i]);
    }
}

TEST(reset_runs_once_a_release_and_may_reject, ANY)
{
    use_reset(f);
    open_pool(f, 1);
    lp_lease lease = take(f);
    CHECK_OK(release(f, &lease));
    CHECK_EQ(release(f, &lease), LP_STALE_LEASE);
    CHECK(f->resets == 1 && f->destroyed == 0);

    lease = take(f);
    spoil(&lease);
    CHECK_OK(release(f, &lease));
    CHECK(f->resets == 2 && f->destroyed == 1);
    CHECK_EQ(stats(f).evicted_unhealthy, 1);

    lease = take(f);
    CHECK_OK(discard(f, &lease));
    CHECK_EQ(f->resets, 2);
}

static lp_lease copy;

static bool release_the_copy(void *fixture, void *resource)
{
    struct fixture *f = fixture;
    CHECK(resource == copy.resource);
    CHECK_EQ(lp_release(f->pool, &copy), LP_STALE_LEASE);
    f->resets++;
    return true;
}

/* The later rounds are in a biased lane. */
TEST(a_lease_has_ended_by_the_time_of_its_reset, CALLBACKS)
{
    f->config.reset = release_the_copy;
    open_pool(f, 1);
    for (int i = 0; i < 5000; i++) {
        lp_lease lease = copy = take(f);
        CHECK_OK(release(f, &lease));
    }
    CHECK(f->resets == 5000 && f->created == 1);
}

TEST(a_rejected_release_serves_a_waiter, ANY)
{
    struct worker waiter;
    use_reset(f);
    open_pool(f, 1);
    lp_lease held = take(f);
    worker_start(&waiter, f);
    worker_queue(&waiter);
    spoil(&held);
    CHECK_OK(release(f, &held));
    CHECK_OK(worker_result(&waiter));
    CHECK_EQ(serial_of(&waiter.lease), 2);
    CHECK_OK(worker_run(&waiter, job_discard));
    worker_exit(&waiter);
}

TEST(the_check_repeats_on_idle_resources_and_destroys_the_broken, ANY)
{
    use_check(f, 10);
    open_pool(f, 3);
    lp_lease held = take(f);
    lp_lease good = take(f);
    lp_lease bad = take(f);
    spoil(&held);
    spoil(&bad);
    CHECK_OK(release(f, &good));
    CHECK_OK(release(f, &bad));
    EVENTUALLY(tend(f) && f->checks >= 4 && f->destroyed > 0);
    CHECK_EQ(f->destroyed, 1);
    CHECK_EQ(stats(f).evicted_unhealthy, 1);
    CHECK_OK(discard(f, &held));
    CHECK_OK(drain(f, LONG_MS));
}

TEST(a_check_does_not_count_as_use, ANY)
{
    use_check(f, 5);
    f->config.idle_timeout_ms = 100;
    open_pool(f, 1);
    warm(f, 1);
    EVENTUALLY(tend(f) && f->destroyed == 1);
    CHECK_EQ(stats(f).evicted_idle_timeout, 1);
    CHECK_EQ(stats(f).acquired, 1);
    CHECK_OK(drain(f, LONG_MS));
}

TEST(a_resource_that_is_being_checked_during_close_is_destroyed_once, STEPS)
{
    lp_op op;
    lp_status status = LP_OK;
    use_check(f, 5);
    open_pool(f, 1);
    warm(f, 1);
    EVENTUALLY((status = lp_op_chore(f->pool, &op)) != LP_OK);
    CHECK_EQ(status, LP_DO_CHECK);
    close_pool(f);
    CHECK_EQ(f->destroyed, 0);
    CHECK_OK(drive(&op, status));
    run_chores(NULL);
    CHECK_EQ(f->destroyed, 1);
}
