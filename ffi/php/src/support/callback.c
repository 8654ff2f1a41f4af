#include "support/callback.h"

#include "support/exceptions.h"

#include <Zend/zend_exceptions.h>

void lanepool_callback_init(lanepool_callback *callback, const zend_fcall_info *info,
                            const zend_fcall_info_cache *cache)
{
    if (!ZEND_FCI_INITIALIZED(*info)) {
        return;
    }
    ZVAL_COPY(&callback->callable, &info->function_name);
    callback->cache = *cache;
    /* The callable need not hold its object: 'Base::method' takes the caller's $this. */
    if (cache->object) {
        GC_ADDREF(cache->object);
    }
}

void lanepool_callback_free(lanepool_callback *callback)
{
    lanepool_callback old = *callback;

    *callback = (lanepool_callback){0};
    zval_ptr_dtor(&old.callable);
    if (old.cache.object) {
        OBJ_RELEASE(old.cache.object);
    }
    if (old.free_user_data) {
        old.free_user_data(old.user_data);
    }
}

void lanepool_callback_add_to_gc(lanepool_callback *callback, zend_get_gc_buffer *buffer)
{
    zend_get_gc_buffer_add_zval(buffer, &callback->callable);
    if (callback->cache.object) {
        zend_get_gc_buffer_add_obj(buffer, callback->cache.object);
    }
}

static void call_native(const lanepool_callback *callback, zval *argument, zval *result)
{
    ZVAL_NULL(result);
    if (argument) {
        ZVAL_BOOL(result, callback->native(callback->user_data, argument));
    } else if (!callback->native(callback->user_data, result) && !EG(exception)) {
        zend_throw_exception(lanepool_pool_exception_ce, "The resource could not be made", 0);
    }
}

void lanepool_callback_call(const lanepool_callback *callback, zval *argument, zval *result)
{
    if (callback->native) {
        call_native(callback, argument, result);
        return;
    }
    /* A copy: for __call, PHP puts a function in the cache that lasts for one call. */
    zend_fcall_info_cache cache = callback->cache;
    zend_fcall_info info = {.size = sizeof info};

    ZVAL_COPY_VALUE(&info.function_name, &callback->callable);
    lanepool_call(&info, &cache, argument, result);
}

void lanepool_call_method(zend_object *object, const char *lowercase_name, zval *result,
                          uint32_t count, zval *arguments)
{
    zend_function *method =
        zend_hash_str_find_ptr(&object->ce->function_table, lowercase_name, strlen(lowercase_name));

    if (result) {
        ZVAL_UNDEF(result);
    }
    if (!method) {
        zend_throw_error(NULL, "Lanepool needs the method %s::%s()", ZSTR_VAL(object->ce->name),
                         lowercase_name);
        return;
    }
    /* The method may drop every other reference. */
    GC_ADDREF(object);
    zend_call_known_instance_method(method, object, result, count, arguments);
    OBJ_RELEASE(object);
}
