/*
 * Sequences of calls on two pools of either form, misuse included. Operations are left half done
 * between other calls. No resource is lent twice or made over the cap, misuse gets its status, and
 * in the end the budget is whole and each resource has been destroyed once.
 */
#include "harness.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MOST 4

typedef struct subject {
    lp_pool *pool;
    census census;
    bool has_steps;
} subject;

typedef struct holding {
    subject *from; /* stays once it has ended */
    bool is_live;
    bool is_reserved;
    lp_lease lease;
} holding;

typedef struct task {
    subject *on;
    lp_status step;  /* 0 once it has ended */
    holding *result; /* of an acquire */
    lp_op op;
} task;

static subject subjects[2];
static holding holdings[8];
static task tasks[6];

static void open_subject(subject *it)
{
    lp_config config = LP_CONFIG_INIT;

    it->has_steps = choose(3) > 0;
    config.max_size = it->census.cap = 1 + choose(MOST);
    config.idle_timeout_ms = 0;
    config.patience_us = choose(2) ? 0 : 1000000000;
    config.portable = choose(2);
    config.user_data = &it->census;
    config.max_waiters = choose(4);
    config.flags = config.portable ? 0 : choose(2) * LP_OLDEST_FIRST;
    config.name = choose(3) ? NULL : it == subjects ? "first" : "second";
    /* A portable pool's callbacks would refill it on another thread. */
    config.min_size = it->has_steps ? choose(2) : 0;
    if (choose(4) == 1) {
        config.breaker_failures = config.breaker_probes = 2;
        config.breaker_cooldown_ms = 1000000;
    }
    if (it->has_steps) {
        config.flags |= choose(2) * LP_STEP_VALIDATE | choose(2) * LP_STEP_RESET;
        config.flags |= config.breaker_failures ? 0 : choose(2) * LP_STEP_STRATEGY;
    } else {
        config.create = on_create;
        config.destroy = on_destroy;
        config.validate = choose(2) ? on_test : NULL;
        config.reset = choose(2) ? on_test : NULL;
    }
    REQUIRE(lp_pool_new(&config, &it->pool) == LP_OK);
}

static void hold(holding *place, subject *from, const lp_lease *lease)
{
    resource_set_lent(lease->resource, true);
    *place = (holding){.from = from, .is_live = true, .lease = *lease};
}

/* Takes what a call on the task's operation gave. */
static void note(task *it, lp_status status)
{
    REQUIRE(status < LP_NULL_ARGUMENT || status >= LP_DO_CREATE);
    it->step = status >= LP_DO_CREATE ? status : 0;
    if (status == LP_OK && it->result) {
        hold(it->result, it->on, &it->op.lease);
    }
}

static void advance(task *it);

static void do_chores(lp_pool *pool)
{
    for (task chore = {0};;) {
        note(&chore, lp_op_chore(pool, &chore.op));
        if (!chore.step) {
            return;
        }
        while (chore.step) {
            advance(&chore);
        }
    }
}

static void advance(task *it)
{
    census *owner = lp_pool_user_data(it->op.pool);
    void **resource = &it->op.lease.resource;
    bool ok = true;

    switch (it->step) {
    case LP_DO_WAIT:
        note(it, choose(2) ? lp_op_park(&it->op, 0) : lp_op_poll(&it->op));
        return;
    case LP_DO_CREATE:
        ok = on_create(owner, resource) == 0;
        break;
    case LP_DO_DESTROY:
        on_destroy(owner, *resource);
        break;
    case LP_DO_VALIDATE:
    case LP_DO_RESET:
        ok = on_test(owner, *resource);
        break;
    case LP_DO_CHORES:
        do_chores(NULL);
        break;
    default:
        ok = choose(2);
    }
    note(it, lp_op_resume(&it->op, ok));
}

static void cancel(task *it)
{
    if (it->step == LP_DO_DESTROY) {
        resource_free(it->op.lease.resource);
    }
    note(it, lp_op_abort(&it->op));
    REQUIRE(it->step == 0 || it->step == LP_DO_DESTROY);
}

static bool is_awaited(const holding *place)
{
    bool found = false;

    for (size_t i = 0; i < COUNT(tasks); i++) {
        found |= tasks[i].step && tasks[i].result == place;
    }
    return found;
}

static void acquire(subject *from, holding *place, task *runner, uint64_t timeout_ms)
{
    lp_lease lease;

    if (from->has_steps) {
        REQUIRE(lp_try_acquire(from->pool, &lease) == LP_WRONG_FORM);
        *runner = (task){.on = from, .result = place};
        note(runner, lp_op_acquire(from->pool, timeout_ms, choose(2), &runner->op));
    } else if (sound(lp_try_acquire(from->pool, &lease)) == LP_OK) {
        hold(place, from, &lease);
    }
}

/* Ends a lease, which may have ended already, in a pool that may not be its own. */
static void give_back(subject *to, holding *place, task *runner)
{
    const bool is_proper = place->is_live && place->from == to;
    const bool discards = choose(4) == 1;
    lp_status status;

    if (is_proper) {
        resource_set_lent(place->lease.resource, false);
        place->is_live = false;
    }
    *runner = (task){.on = to};
    if (to->has_steps) {
        status = (discards ? lp_op_discard : lp_op_release)(to->pool, &place->lease, &runner->op);
    } else {
        status = (discards ? lp_discard : lp_release)(to->pool, &place->lease);
    }
    if (is_proper) {
        note(runner, status);
    } else {
        REQUIRE(status == (place->from == to ? LP_STALE_LEASE : LP_FOREIGN_LEASE));
    }
}

/* Only a pinned pool of the step form agrees. */
static void reserve(holding *place)
{
    const uint64_t grace_ms = choose(2) ? 0 : 1000000;

    place->is_reserved =
        sound(lp_lease_reserve(place->from->pool, &place->lease, grace_ms)) == LP_OK;
    if (place->is_reserved) {
        resource_set_lent(place->lease.resource, false);
        place->is_live = false;
    }
}

static void reclaim(holding *place)
{
    const lp_status status = lp_lease_reclaim(place->from->pool, &place->lease);

    REQUIRE(status == LP_OK || status == LP_STALE_LEASE);
    place->is_reserved = false;
    if (status == LP_OK) {
        hold(place, place->from, &place->lease);
    }
}

/* None of these may change anything. */
static void misuse(task *it)
{
    lp_facts facts = {0};
    lp_op copy = it->op;

    REQUIRE(sound(lp_op_pack(&copy, &facts)) >= LP_NULL_ARGUMENT);
    if (!it->step) {
        REQUIRE(sound((choose(2) ? lp_op_abort : lp_op_poll)(&copy)) >= LP_NULL_ARGUMENT);
        REQUIRE(sound(lp_op_resume(&copy, true)) >= LP_NULL_ARGUMENT);
        return;
    }
    REQUIRE(it->step == LP_DO_WAIT || lp_op_poll(&copy) == LP_BAD_ARGUMENT);
    REQUIRE(it->step == LP_DO_CHORES || lp_pool_free(it->on->pool) == LP_BUSY);
}

static void command(subject *it)
{
    lp_stats stats = LP_STATS_INIT;
    const uint32_t size = choose(MOST + 1);

    switch (choose(8)) {
    case 0:
        it->census.cap = size > it->census.cap ? size : it->census.cap;
        REQUIRE(lp_pool_resize(it->pool, size) == (size ? LP_OK : LP_BAD_ARGUMENT));
        break;
    case 1:
        REQUIRE(lp_pool_evict(it->pool, NULL) == LP_OK);
        break;
    case 2:
        REQUIRE((size % 2 ? lp_pool_invalidate : lp_pool_empty)(it->pool) == LP_OK);
        break;
    case 3:
        REQUIRE(lp_pool_set_breaker(it->pool, size) == (size < 3 ? LP_OK : LP_BAD_ARGUMENT));
        break;
    case 4:
        REQUIRE(lp_pool_report(it->pool, size % 2) == LP_OK);
        break;
    case 5:
        REQUIRE(choose(8) != 1 || lp_pool_close(it->pool) == LP_OK);
        break;
    case 6:
        do_chores(size % 2 && it->has_steps ? it->pool : NULL);
        break;
    default:
        REQUIRE(lp_pool_stats(it->pool, &stats) == LP_OK);
        REQUIRE(stats.in_use + stats.idle <= it->census.cap && stats.waiting <= COUNT(tasks));
    }
}

static void act(void)
{
    subject *it = &subjects[choose(4) == 1];
    holding *place = &holdings[choose(COUNT(holdings))];
    task *runner = &tasks[choose(COUNT(tasks))];
    const uint32_t choice = choose(32);

    if (choice < 4) {
        command(it);
    } else if (choice < 6) {
        misuse(runner);
    } else if (runner->step) {
        (choice < 10 ? cancel : advance)(runner);
    } else if (place->is_reserved) {
        reclaim(place);
    } else if (place->is_live && choice >= 27) {
        reserve(place);
    } else if (place->is_live || (place->from && choice < 10)) {
        give_back(choice % 8 ? place->from : it, place, runner);
    } else if (!is_awaited(place)) {
        acquire(it, place, runner, choice % 4 ? LP_FOREVER : LP_NO_WAIT);
    }
}

static void finish(task *it)
{
    while (it->step) {
        (it->step == LP_DO_WAIT ? cancel : advance)(it);
    }
}

static void come_to_rest(void)
{
    for (size_t i = 0; i < COUNT(tasks); i++) {
        finish(&tasks[i]);
    }
    for (holding *place = holdings; place < holdings + COUNT(holdings); place++) {
        if (place->is_reserved) {
            reclaim(place);
        }
        if (place->is_live) {
            give_back(place->from, place, tasks);
            finish(tasks);
        }
    }
    /* The maintenance thread may have a slot in hand, for a wait that has just ended. */
    lp_shutdown();
    do_chores(NULL);
}

static void check_whole_budget(subject *it)
{
    REQUIRE(lp_pool_resize(it->pool, it->census.cap) == LP_OK);
    REQUIRE(lp_pool_set_breaker(it->pool, LP_BREAKER_ACTIVE) == LP_OK);
    for (uint32_t i = 0; i <= it->census.cap; i++) {
        acquire(it, &holdings[i], tasks, LP_NO_WAIT);
        finish(tasks);
        REQUIRE(holdings[i].is_live == (i < it->census.cap));
    }
    come_to_rest();
}

void play(void)
{
    memset(subjects, 0, sizeof subjects);
    memset(holdings, 0, sizeof holdings);
    memset(tasks, 0, sizeof tasks);
    open_subject(&subjects[0]);
    open_subject(&subjects[1]);
    while (has_input()) {
        act();
    }
    come_to_rest();
    for (subject *it = subjects; it < subjects + COUNT(subjects); it++) {
        if (!lp_pool_is_closed(it->pool)) {
            check_whole_budget(it);
        }
        REQUIRE(lp_pool_close(it->pool) == LP_OK);
        do_chores(NULL);
        REQUIRE(lp_pool_free(it->pool) == LP_OK && it->census.alive == 0);
    }
}
