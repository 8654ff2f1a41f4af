/* What a loop asks about its waits, and the settings that its pools use. */
#include "../support/harness.h"

static uint64_t id_of(const lp_op *op)
{
    uint64_t id = 0;
    CHECK_OK(lp_op_wait_id(op, &id));
    return id;
}

TEST(a_look_at_a_wait_leaves_its_grant_reserved, STEPS)
{
    open_pool(f, 1);
    lp_lease lease = take(f);
    lp_op first = polled_wait(f, LP_FOREVER);
    lp_op second = polled_wait(f, LP_FOREVER);
    uint64_t ids[] = {id_of(&first), id_of(&second)};
    CHECK((int64_t)(ids[0] - ids[1]) < 0);
    CHECK(!lp_wait_is_due(f->pool, ids[0]));

    CHECK_OK(release(f, &lease));
    CHECK(lp_wait_is_due(f->pool, ids[0]) && !lp_wait_is_due(f->pool, ids[1]));
    CHECK_EQ(stats(f).idle, 1);
    CHECK_OK(poll_once(&first));
    CHECK(lp_wait_is_due(f->pool, ids[0]));
    CHECK_EQ(lp_op_wait_id(&first, &ids[0]), LP_BAD_ARGUMENT);
    CHECK(lp_wait_is_due(f->pool, UINT64_MAX) && lp_wait_is_due(NULL, ids[1]));

    CHECK(!lp_pool_is_closed(f->pool));
    close_pool(f);
    CHECK(lp_pool_is_closed(f->pool) && lp_wait_is_due(f->pool, ids[1]));
    CHECK_EQ(poll_once(&second), LP_CLOSED);
    CHECK_OK(release(f, &first.lease));
}

TEST(a_wait_that_was_only_looked_at_makes_the_descriptor_readable, STEPS)
{
    struct worker holder;
    lp_op op;
    open_pool(f, 1);
    worker_start(&holder, f);
    CHECK_OK(worker_run(&holder, job_acquire));
    drive_to(&op, lp_op_acquire(f->pool, LP_FOREVER, LP_ACQUIRE_POLLED, &op), LP_DO_WAIT);
    int descriptor = quiet_descriptor();
    CHECK(!lp_wait_is_due(f->pool, id_of(&op)) && lp_pool_depends_on_others(f->pool));

    CHECK_OK(worker_run(&holder, job_discard));
    CHECK(is_readable(descriptor, 0));
    CHECK_OK(poll_once(&op));
    CHECK_EQ(lp_pool_depends_on_others(f->pool), f->config.portable);
    CHECK_OK(release(f, &op.lease));
    worker_exit(&holder);
}

TEST(a_wait_for_a_slot_that_was_retired_under_it_keeps_the_loop_alive, STEPS &PINNED)
{
    lp_op op;
    open_pool(f, 1);
    warm(f, 1);
    CHECK_OK(lp_pool_invalidate(f->pool));
    /* As if the slot had been retired just after the acquire's round of chores. */
    CHECK_EQ(lp_op_acquire(f->pool, LP_FOREVER, LP_ACQUIRE_POLLED, &op), LP_DO_CHORES);
    CHECK_EQ(lp_op_resume(&op, true), LP_DO_WAIT);
    CHECK(!lp_wait_is_due(f->pool, id_of(&op)) && lp_pool_depends_on_others(f->pool));

    CHECK(tend(f));
    CHECK_OK(poll_once(&op));
    CHECK(!lp_pool_depends_on_others(f->pool));
    CHECK_OK(release(f, &op.lease));
}

TEST(a_blocking_wait_behind_the_threads_own_tasks_is_a_deadlock, STEPS &PINNED)
{
    lp_lease lease;
    lp_op parked;
    open_pool(f, 1);
    lp_lease held = take(f);
    lp_op task = polled_wait(f, LP_FOREVER);
    CHECK_OK(release(f, &held));

    CHECK_EQ(acquire(f, LP_FOREVER, &lease), LP_DEADLOCK);
    CHECK_EQ(lp_op_acquire(f->pool, LP_FOREVER, LP_ACQUIRE_POLLED, &parked), LP_DO_WAIT);
    CHECK_EQ(lp_op_park(&parked, LP_FOREVER), LP_DEADLOCK);
    CHECK_OK(poll_once(&task));
    CHECK_OK(release(f, &task.lease));
}

TEST(the_strategy_can_change_while_the_pool_runs, ANY)
{
    open_pool(f, 1);
    CHECK_OK(lp_pool_report(f->pool, false));
    CHECK_EQ(lp_pool_use_threshold(f->pool, 2, 0, 1), LP_BAD_ARGUMENT);
    CHECK_OK(lp_pool_use_threshold(f->pool, 2, 1, LONG_MS));
    const bool outcomes[] = {false, true, false, false};
    for (int i = 0; i < 4; i++) {
        CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);
        CHECK_OK(lp_pool_report(f->pool, outcomes[i]));
    }
    CHECK_EQ(stats(f).breaker, LP_BREAKER_INACTIVE);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_ACTIVE));

    CHECK_EQ(lp_pool_use_own_strategy(f->pool), f->steps ? LP_OK : LP_WRONG_FORM);
    warm(f, 1);
    CHECK_OK(lp_pool_use_threshold(f->pool, 0, 0, 0));
    warm(f, 1);
    CHECK_EQ(f->outcomes[LP_OUTCOME_SUCCESS], f->steps);
}

TEST(a_minimum_that_goes_with_the_checks_is_not_made_before_one, ANY)
{
    f->config.flags |= LP_REFILL_WITH_CHECKS;
    f->config.min_size = 1;
    open_pool(f, 2);
    lp_lease lease = take(f);
    CHECK_OK(discard(f, &lease));
    sleep_ms(20);
    tend(f);
    CHECK_EQ(f->created, 1);
}

TEST(a_round_of_checks_makes_a_minimum_that_failed_at_first, STEPS)
{
    f->config.flags |= LP_REFILL_WITH_CHECKS;
    f->config.min_size = 1;
    f->create_fails = true;
    use_check(f, 5);
    open_pool(f, 2);
    tend(f);
    f->create_fails = false;
    EVENTUALLY(tend(f) && f->created == 1 && stats(f).in_use == 0);
    CHECK_OK(drain(f, LONG_MS));
}

TEST(a_round_of_checks_refills_a_pool_that_is_empty, ANY)
{
    f->config.flags |= LP_REFILL_WITH_CHECKS;
    f->config.min_size = 1;
    use_check(f, 5);
    open_pool(f, 2);
    tend(f);
    evict(f);
    EVENTUALLY(tend(f) && f->created == 2 && stats(f).in_use == 0);
    CHECK_OK(drain(f, LONG_MS));
}
