/* A PHP callable that is kept for later, resolved once. */
#ifndef LANEPOOL_CALLBACK_H
#define LANEPOOL_CALLBACK_H

#include "support/globals.h"

#include <Zend/zend_closures.h>

/* All zeros is "no callback". */
typedef struct lanepool_callback {
    zval callable;
    zend_fcall_info_cache cache;
    /* Another extension's function, in place of the callable. */
    bool (*native)(void *user_data, zval *resource);
    void *user_data;
    void (*free_user_data)(void *user_data); /* optional */
} lanepool_callback;

/* Keeps what Z_PARAM_FUNC or Z_PARAM_FUNC_OR_NULL parsed. */
void lanepool_callback_init(lanepool_callback *callback, const zend_fcall_info *info,
                            const zend_fcall_info_cache *cache);
void lanepool_callback_free(lanepool_callback *callback);
void lanepool_callback_add_to_gc(lanepool_callback *callback, zend_get_gc_buffer *buffer);

/* Calls it with `argument`, or with none for NULL. The caller frees `result`, always. */
void lanepool_callback_call(const lanepool_callback *callback, zval *argument, zval *result);

/* Calls a public method, and drops its result unless `result` is given. */
void lanepool_call_method(zend_object *object, const char *lowercase_name, zval *result,
                          uint32_t count, zval *arguments);

static inline bool lanepool_callback_is_set(const lanepool_callback *callback)
{
    return callback->native || !Z_ISUNDEF(callback->callable);
}

/* Z_PARAM_FUNC's work for a Closure, without its general search. False for anything else. */
static zend_always_inline bool lanepool_parse_closure(const zval *value, zend_fcall_info *info,
                                                      zend_fcall_info_cache *cache)
{
    if (UNEXPECTED(Z_TYPE_P(value) != IS_OBJECT || Z_OBJCE_P(value) != zend_ce_closure)) {
        return false;
    }
    zend_object *closure = Z_OBJ_P(value);

    *info = (zend_fcall_info){.size = sizeof *info};
    ZVAL_OBJ(&info->function_name, closure);
    *cache = (zend_fcall_info_cache){0};
    return closure->handlers->get_closure(closure, &cache->called_scope, &cache->function_handler,
                                          &cache->object, true) == SUCCESS;
}

/* Calls a parsed callable. `result` is never left undefined or a reference. */
static zend_always_inline void lanepool_call(zend_fcall_info *info, zend_fcall_info_cache *cache,
                                             zval *argument, zval *result)
{
    info->retval = result;
    info->params = argument;
    info->param_count = argument ? 1 : 0;
    zend_call_function(info, cache);

    if (UNEXPECTED(Z_ISUNDEF_P(result))) {
        ZVAL_NULL(result);
    } else if (UNEXPECTED(Z_ISREF_P(result))) {
        zend_unwrap_reference(result);
    }
}

#endif
