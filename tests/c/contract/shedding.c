/* One thread's idle slots do not strand the budget that another needs. */
#include "../support/harness.h"

TEST(an_idle_portable_slot_is_stolen, PORTABLE)
{
    struct worker sleeper;
    open_pool(f, 1);
    worker_start(&sleeper, f);
    CHECK_OK(worker_run(&sleeper, job_warm));
    CHECK_EQ(stats(f).idle_elsewhere, 0);

    lp_lease lease = take(f);
    CHECK_EQ(serial_of(&lease), 1);
    CHECK_OK(release(f, &lease));
    worker_exit(&sleeper);
}

TEST(a_sleepers_idle_pinned_slot_is_reported_and_left_alone, PINNED)
{
    struct worker sleeper;
    lp_lease lease;
    open_pool(f, 1);
    worker_start(&sleeper, f);
    CHECK_OK(worker_run(&sleeper, job_warm));

    CHECK_EQ(acquire(f, 10, &lease), LP_TIMEOUT);
    CHECK_EQ(stats(f).idle, 1);
    CHECK_EQ(stats(f).idle_elsewhere, 1);
    CHECK_EQ(f->destroyed, 0);
    CHECK_OK(worker_run(&sleeper, job_evict));
    worker_exit(&sleeper);
}

TEST(a_refused_try_makes_the_owner_shed_one_slot_at_its_next_call_into_any_pool, PINNED)
{
    struct fixture unrelated;
    struct worker needy;
    open_pool(f, 3);
    open_alike(&unrelated, f, 1);
    warm(&unrelated, 1);
    warm(f, 3);
    worker_start(&needy, f);
    CHECK_EQ(worker_run(&needy, job_try), LP_SATURATED);

    warm(&unrelated, 1);
    CHECK_EQ(f->destroyed, 1);
    CHECK_EQ(stats(f).evicted_rebalance, 1);
    CHECK_OK(worker_run(&needy, job_try));
    CHECK_OK(worker_run(&needy, job_discard));
    worker_exit(&needy);
    fixture_finish(&unrelated);
}

TEST(an_owner_that_is_parked_in_another_pool_sheds_at_once, PINNED)
{
    struct fixture unrelated;
    struct worker owner;
    open_pool(f, 1);
    open_alike(&unrelated, f, 1);
    lp_lease blocker = take(&unrelated);
    worker_start(&owner, f);
    CHECK_OK(worker_run(&owner, job_warm));
    owner.fixture = &unrelated;
    worker_queue(&owner);

    lp_lease lease;
    CHECK_OK(acquire(f, LONG_MS, &lease));
    CHECK_EQ(serial_of(&lease), 2);
    CHECK_OK(release(f, &lease));

    CHECK_OK(release(&unrelated, &blocker));
    CHECK_OK(worker_result(&owner));
    CHECK_OK(worker_run(&owner, job_discard));
    worker_exit(&owner);
    fixture_finish(&unrelated);
}
