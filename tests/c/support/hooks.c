#include "harness.h"

static bool inspect(struct fixture *f, void *resource, atomic_int *count)
{
    bool good = !touch(f, resource)->broken;
    ++*count;
    return good;
}

static bool validate(void *fixture, void *resource)
{
    struct fixture *f = fixture;
    return inspect(f, resource, &f->validations);
}

static bool reset(void *fixture, void *resource)
{
    struct fixture *f = fixture;
    return inspect(f, resource, &f->resets);
}

static bool check(void *fixture, void *resource)
{
    struct fixture *f = fixture;
    CHECK(!touch(f, resource)->busy);
    return inspect(f, resource, &f->checks);
}

static int descriptor_of(void *fixture, void *resource)
{
    struct fixture *f = fixture;
    touch(f, resource);
    return f->descriptor;
}

static void leak(void *fixture, const char *file, uint32_t line, uint64_t held_ms)
{
    struct fixture *f = fixture;
    f->leak_file = file;
    f->leak_line = line;
    f->leak_held_ms = held_ms;
    f->leaks++;
}

static lp_breaker report(void *fixture, lp_outcome outcome, lp_breaker state)
{
    struct fixture *f = fixture;
    CHECK(outcome <= LP_OUTCOME_CREATE_FAILED);
    f->outcomes[outcome]++;
    if (outcome != LP_OUTCOME_SUCCESS) {
        return LP_BREAKER_INACTIVE;
    }
    return state == LP_BREAKER_RECOVERING ? LP_BREAKER_ACTIVE : state;
}

static bool should_recover(void *fixture)
{
    struct fixture *f = fixture;
    f->recovery_questions++;
    return f->may_recover;
}

void use_validate(struct fixture *f)
{
    f->config.flags |= f->steps ? LP_STEP_VALIDATE : 0;
    f->config.validate = f->steps ? NULL : validate;
}

void use_reset(struct fixture *f)
{
    f->config.flags |= f->steps ? LP_STEP_RESET : 0;
    f->config.reset = f->steps ? NULL : reset;
}

void use_check(struct fixture *f, uint64_t interval_ms)
{
    f->config.health_interval_ms = interval_ms;
    f->config.check = f->steps ? NULL : check;
}

void use_leak_reports(struct fixture *f, uint64_t threshold_ms)
{
    f->config.leak_threshold_ms = threshold_ms;
    f->config.leak = f->steps ? NULL : leak;
}

void use_descriptor(struct fixture *f, int descriptor)
{
    f->descriptor = descriptor;
    f->config.descriptor = f->steps ? NULL : descriptor_of;
}

void use_threshold(struct fixture *f, uint32_t failures, uint32_t probes, uint64_t cooldown_ms)
{
    f->config.breaker_failures = failures;
    f->config.breaker_probes = probes;
    f->config.breaker_cooldown_ms = cooldown_ms;
}

void use_strategy(struct fixture *f)
{
    f->config.flags |= f->steps ? LP_STEP_STRATEGY : 0;
    f->config.report = f->steps ? NULL : report;
    f->config.should_recover = f->steps ? NULL : should_recover;
}

bool run_hook(struct fixture *f, const lp_op *op, lp_status step)
{
    switch (step) {
    case LP_DO_VALIDATE:
        return validate(f, op->lease.resource);
    case LP_DO_RESET:
        return reset(f, op->lease.resource);
    case LP_DO_CHECK:
        return check(f, op->lease.resource);
    case LP_DO_REPORT:
        CHECK_OK(lp_pool_set_breaker(f->pool, report(f, op->outcome, stats(f).breaker)));
        return true;
    case LP_DO_ASK_RECOVER:
        return should_recover(f);
    default:
        CHECK_EQ(step, LP_DO_REPORT_LEAK);
        leak(f, op->file, op->line, op->held_ms);
        return true;
    }
}
