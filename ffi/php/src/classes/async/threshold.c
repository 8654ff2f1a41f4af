#include "classes/async/threshold.h"

#include "classes/async/async.h"
#include "classes/async/async_pool.h"
#include "loop/waiting.h"

#include "../../../stubs/threshold_arginfo.h"

#include <Zend/zend_exceptions.h>

/* The properties, which are also the constructor's arguments. */
enum {
    FAILURES,
    COOLDOWN_MS,
    PROBES,
    SETTING_COUNT
};

static zend_class_entry *threshold_ce;

static zend_long setting(zend_object *strategy, int which)
{
    const zval *value = OBJ_PROP_NUM(strategy, which);

    /* unserialize() can put anything there. */
    return Z_TYPE_P(value) == IS_LONG && Z_LVAL_P(value) > 0 ? MIN(Z_LVAL_P(value), INT32_MAX)
                                                             : INT32_MAX;
}

void lanepool_use_strategy(lanepool_driver *driver, zend_object *strategy)
{
    bool is_users = strategy && strategy->ce != threshold_ce;
    zend_object *old = driver->strategy;
    lp_status status = LP_OK;

    if (is_users) {
        status = lp_pool_use_own_strategy(driver->engine);
    } else if (strategy) {
        status = lp_pool_use_threshold(driver->engine, (uint32_t)setting(strategy, FAILURES),
                                       (uint32_t)setting(strategy, PROBES),
                                       (uint64_t)setting(strategy, COOLDOWN_MS));
    } else {
        status = lp_pool_use_threshold(driver->engine, 0, 0, 0);
    }
    if (status != LP_OK) {
        zend_argument_value_error(1, "has settings that its constructor would have refused");
        return;
    }
    driver->strategy = is_users ? strategy : NULL;
    if (is_users) {
        GC_ADDREF(strategy);
    }
    if (old) {
        OBJ_RELEASE(old);
    }
}

ZEND_METHOD(Lanepool_ThresholdStrategy, __construct)
{
    static const char *const names[] = {"failures", "cooldownMs", "probes"};
    static const zend_long most[] = {LP_MAX_BREAKER_COUNT, LP_MAX_COOLDOWN_MS,
                                     LP_MAX_BREAKER_COUNT};
    zend_long values[] = {5, 1000, 1};

    ZEND_PARSE_PARAMETERS_START(0, 3)
        Z_PARAM_OPTIONAL
        Z_PARAM_LONG(values[FAILURES])
        Z_PARAM_LONG(values[COOLDOWN_MS])
        Z_PARAM_LONG(values[PROBES])
    ZEND_PARSE_PARAMETERS_END();

    for (uint32_t which = 0; which < SETTING_COUNT; which++) {
        if (values[which] < 1 || values[which] > most[which]) {
            zend_argument_value_error(which + 1, "must be between 1 and " ZEND_LONG_FMT,
                                      most[which]);
            RETURN_THROWS();
        }
    }
    for (uint32_t which = 0; which < SETTING_COUNT && !EG(exception); which++) {
        zend_update_property_long(threshold_ce, Z_OBJ_P(ZEND_THIS), names[which],
                                  strlen(names[which]), values[which]);
    }
}

static void report(const zval *source, bool succeeded)
{
    lanepool_driver *driver = lanepool_async_driver(source);

    if (driver) {
        lp_pool_report(driver->engine, succeeded);
        lanepool_wake_due(driver);
    }
}

ZEND_METHOD(Lanepool_ThresholdStrategy, reportSuccess)
{
    zval *source;

    ZEND_PARSE_PARAMETERS_START(1, 1)
        Z_PARAM_ZVAL(source)
    ZEND_PARSE_PARAMETERS_END();

    report(source, true);
}

ZEND_METHOD(Lanepool_ThresholdStrategy, reportFailure)
{
    zval *source;
    zend_object *error;

    ZEND_PARSE_PARAMETERS_START(2, 2)
        Z_PARAM_ZVAL(source)
        Z_PARAM_OBJ_OF_CLASS(error, zend_ce_throwable)
    ZEND_PARSE_PARAMETERS_END();

    report(source, false);
}

/* The engine lets probes through by itself, so nobody else should ever recover. */
ZEND_METHOD(Lanepool_ThresholdStrategy, shouldRecover)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_FALSE;
}

void lanepool_threshold_register(void)
{
    threshold_ce = register_class_Lanepool_ThresholdStrategy(lanepool_strategy_ce);
}
