#include "classes/shared/registry.h"

#include "classes/shared/options.h"
#include "classes/shared/pool.h"
#include "support/callback.h"

#include "../../../stubs/registry_arginfo.h"

static zval *find(zend_string *key)
{
    return LANEPOOL_G(registry) ? zend_hash_find(LANEPOOL_G(registry), key) : NULL;
}

zend_string *lanepool_registry_pending_key(void)
{
    for (zend_execute_data *call = EG(current_execute_data); call; call = call->prev_execute_data) {
        if (call->func && call->func->type == ZEND_INTERNAL_FUNCTION &&
            call->func->internal_function.handler == ZEND_MN(OxPHP_Shared_Registry_pool)) {
            const zval *key = ZEND_CALL_ARG(call, 1);
            return ZEND_CALL_NUM_ARGS(call) > 0 && Z_TYPE_P(key) == IS_STRING ? Z_STR_P(key) : NULL;
        }
    }
    return NULL;
}

void lanepool_registry_end_request(void)
{
    HashTable *pools = LANEPOOL_G(registry);

    LANEPOOL_G(registry) = NULL;
    if (pools) {
        zend_array_destroy(pools);
    }
}

ZEND_METHOD(OxPHP_Shared_Registry, __construct)
{
    ZEND_PARSE_PARAMETERS_NONE();
}

ZEND_METHOD(OxPHP_Shared_Registry, pool)
{
    zend_string *key;
    zend_fcall_info factory;
    zend_fcall_info_cache cache;
    zval made;

    ZEND_PARSE_PARAMETERS_START(2, 2)
        Z_PARAM_STR(key)
        Z_PARAM_FUNC(factory, cache)
    ZEND_PARSE_PARAMETERS_END();

    if (!lanepool_check_name(1, key)) {
        RETURN_THROWS();
    }
    const zval *known = find(key);
    if (known) {
        RETURN_COPY(known);
    }
    lanepool_call(&factory, &cache, NULL, &made);
    if (!EG(exception) && lanepool_pool_give_name(&made, key)) {
        if (!LANEPOOL_G(registry)) {
            LANEPOOL_G(registry) = zend_new_array(0);
        }
        /* Another fiber may have been first, while the factory was suspended. */
        if (zend_hash_add(LANEPOOL_G(registry), key, &made)) {
            Z_ADDREF(made);
        }
        RETVAL_COPY(find(key));
    }
    zval_ptr_dtor(&made);
}

ZEND_METHOD(OxPHP_Shared_Registry, remove)
{
    zend_string *key;

    ZEND_PARSE_PARAMETERS_START(1, 1)
        Z_PARAM_STR(key)
    ZEND_PARSE_PARAMETERS_END();

    RETURN_BOOL(LANEPOOL_G(registry) && zend_hash_del(LANEPOOL_G(registry), key) == SUCCESS);
}

ZEND_METHOD(OxPHP_Shared_Registry, keys)
{
    zend_string *key;

    ZEND_PARSE_PARAMETERS_NONE();
    array_init(return_value);
    if (LANEPOOL_G(registry)) {
        ZEND_HASH_FOREACH_STR_KEY(LANEPOOL_G(registry), key)
        {
            add_next_index_str(return_value, zend_string_copy(key));
        }
        ZEND_HASH_FOREACH_END();
    }
}

void lanepool_registry_register(void)
{
    register_class_OxPHP_Shared_Registry();
}
