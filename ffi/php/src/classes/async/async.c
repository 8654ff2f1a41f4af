#include "classes/async/async.h"

#include "support/exceptions.h"

#include <Zend/zend_enum.h>
#include <Zend/zend_exceptions.h>

#include "../../../stubs/async_arginfo.h"

zend_class_entry *lanepool_unavailable_exception_ce;
zend_class_entry *lanepool_async_timeout_exception_ce;
zend_class_entry *lanepool_breaker_ce;
zend_class_entry *lanepool_strategy_ce;
static zend_class_entry *state_ce;

void lanepool_async_register(void)
{
    zend_class_entry *async = register_class_Async_AsyncException(zend_ce_exception);

    lanepool_pool_exception_ce = register_class_Async_PoolException(async);
    lanepool_unavailable_exception_ce = register_class_Async_ServiceUnavailableException(async);
    lanepool_async_timeout_exception_ce = register_class_Async_TimeoutException(zend_ce_exception);
    state_ce = register_class_Async_CircuitBreakerState();
    /* PHP 8.2 leaves this to the caller, and would let a class extend the enum. */
    state_ce->ce_flags |= ZEND_ACC_FINAL;
    lanepool_breaker_ce = register_class_Async_CircuitBreaker();
    lanepool_strategy_ce = register_class_Async_CircuitBreakerStrategy();
}

zend_object *lanepool_breaker_state(lp_breaker state)
{
    static const char *const names[] = {
        [LP_BREAKER_ACTIVE] = "ACTIVE",
        [LP_BREAKER_INACTIVE] = "INACTIVE",
        [LP_BREAKER_RECOVERING] = "RECOVERING",
    };

    return zend_enum_get_case_cstr(state_ce, names[state]);
}
