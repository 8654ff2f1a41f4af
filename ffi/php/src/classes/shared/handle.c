#include "classes/shared/handle.h"

#include "support/exceptions.h"

#include "../../../stubs/handle_arginfo.h"

/* A handle made by `new`, a subclass's too, has no pool and is stale from the start. */
typedef struct handle_object {
    lanepool_slot *slot; /* NULL once the lease has ended */
    lanepool_driver *driver;
    zend_object *pool; /* a reference, for as long as the lease */
    bool spared;       /* see handle_destruct */
    zend_object std;
} handle_object;

static zend_class_entry *handle_ce;
static zend_object_handlers handle_handlers;

static handle_object *handle_from(zend_object *object)
{
    return (handle_object *)((char *)object - offsetof(handle_object, std));
}

static zend_always_inline handle_object *handle_alloc(zend_class_entry *ce)
{
    handle_object *handle = zend_object_alloc(sizeof *handle, ce);

    zend_object_std_init(&handle->std, ce);
    handle->std.handlers = &handle_handlers;
    return handle;
}

static zend_object *handle_create(zend_class_entry *ce)
{
    handle_object *handle = handle_alloc(ce);

    object_properties_init(&handle->std, ce);
    return &handle->std;
}

zend_object *lanepool_handle_new(lanepool_driver *driver, lanepool_slot *slot)
{
    handle_object *handle;

    /* At shutdown PHP may have passed the spare in its round of destructors. */
    if (EXPECTED(LANEPOOL_G(spare_handle) && !(EG(flags) & EG_FLAGS_IN_SHUTDOWN))) {
        handle = handle_from(LANEPOOL_G(spare_handle));
        LANEPOOL_G(spare_handle) = NULL;
    } else {
        handle = handle_alloc(handle_ce);
    }
    handle->slot = slot;
    handle->driver = driver;
    handle->pool = driver->owner;
    GC_ADDREF(handle->pool);
    return &handle->std;
}

/* The handle is stale before any callback can see it. */
static zend_always_inline void end_lease(handle_object *handle, bool discards)
{
    lanepool_slot *slot = handle->slot;
    zend_object *pool = handle->pool;

    handle->slot = NULL;
    handle->pool = NULL;
    if (discards) {
        lanepool_discard(handle->driver, slot);
    } else {
        lanepool_release(handle->driver, slot);
    }
    OBJ_RELEASE(pool);
}

/* A release that the script did not call for: its callbacks may not suspend. */
static void release_implicitly(handle_object *handle)
{
    zend_fiber_switch_block();
    end_lease(handle, false);
    zend_fiber_switch_unblock();
}

/* Keeps a handle that has just lost its last reference for the next lease, which saves an eighth of
 * a hit. It must be one that the script has left no trace on. */
static void keep_as_spare(zend_object *object)
{
    if (EXPECTED(GC_REFCOUNT(object) == 1 && !LANEPOOL_G(spare_handle) && !object->properties &&
                 !(GC_FLAGS(object) & IS_OBJ_WEAKLY_REFERENCED) &&
                 !(EG(flags) & EG_FLAGS_IN_SHUTDOWN))) {
        GC_ADDREF(object);
        /* A collection that is under way may have it down for a destructor. */
        GC_REMOVE_FROM_BUFFER(object);
        GC_DEL_FLAGS(object, IS_OBJ_DESTRUCTOR_CALLED);
        handle_from(object)->spared = false;
        LANEPOOL_G(spare_handle) = object;
    }
}

void lanepool_handle_drop_spare(void)
{
    zend_object *spare = LANEPOOL_G(spare_handle);

    LANEPOOL_G(spare_handle) = NULL;
    if (spare) {
        OBJ_RELEASE(spare);
    }
}

static void handle_destruct(zend_object *object)
{
    handle_object *handle = handle_from(object);

    if (UNEXPECTED(!handle->driver)) {
        zend_objects_destroy_object(object);
        return;
    }
    if (EXPECTED(!handle->slot)) {
        keep_as_spare(object);
        return;
    }

    /* The collector and shutdown destruct objects that are still referred to, in any order, and
     * the destructor of this handle's holder may be yet to run. So ask to be called again: by the
     * last reference going, the collector's second pass, or the end of the request. */
    if (GC_REFCOUNT(object) > 1 && !handle->spared) {
        handle->spared = true;
        GC_DEL_FLAGS(object, IS_OBJ_DESTRUCTOR_CALLED);
        return;
    }
    release_implicitly(handle);
    keep_as_spare(object);
}

void lanepool_handle_end_request(zend_object *object)
{
    if (object->ce == handle_ce && !(OBJ_FLAGS(object) & IS_OBJ_DESTRUCTOR_CALLED) &&
        handle_from(object)->slot) {
        GC_ADDREF(object);
        release_implicitly(handle_from(object));
        OBJ_RELEASE(object);
    }
}

static void handle_free(zend_object *object)
{
    handle_object *handle = handle_from(object);

    /* After a fatal error, a shutdown function may drop a handle whose destructor PHP skips. */
    if (UNEXPECTED(handle->slot) && EG(active) && !(OBJ_FLAGS(handle->pool) & IS_OBJ_FREE_CALLED)) {
        release_implicitly(handle);
    }
    zend_object_std_dtor(object);
    if (handle->pool) {
        OBJ_RELEASE(handle->pool);
    }
}

static HashTable *handle_get_gc(zend_object *object, zval **table, int *count)
{
    handle_object *handle = handle_from(object);

    if (!handle->pool) {
        return zend_std_get_gc(object, table, count);
    }
    zend_get_gc_buffer *buffer = zend_get_gc_buffer_create();
    zend_get_gc_buffer_add_obj(buffer, handle->pool);
    zend_get_gc_buffer_use(buffer, table, count);
    return object->properties;
}

ZEND_METHOD(OxPHP_Shared_Pool_Handle, get)
{
    const handle_object *handle = handle_from(Z_OBJ_P(ZEND_THIS));

    ZEND_PARSE_PARAMETERS_NONE();
    if (UNEXPECTED(!handle->slot)) {
        zend_throw_exception(lanepool_stale_handle_exception_ce,
                             handle->driver ? "The handle has been released"
                                            : "The handle did not come from a pool",
                             0);
        RETURN_THROWS();
    }
    if (UNEXPECTED(handle->slot->inherited)) {
        zend_throw_exception(lanepool_stale_handle_exception_ce,
                             "The handle belongs to the parent process", 0);
        RETURN_THROWS();
    }
    RETURN_COPY(&handle->slot->value);
}

ZEND_METHOD(OxPHP_Shared_Pool_Handle, release)
{
    handle_object *handle = handle_from(Z_OBJ_P(ZEND_THIS));

    ZEND_PARSE_PARAMETERS_NONE();
    if (EXPECTED(handle->slot)) {
        end_lease(handle, false);
    }
}

ZEND_METHOD(OxPHP_Shared_Pool_Handle, discard)
{
    handle_object *handle = handle_from(Z_OBJ_P(ZEND_THIS));

    ZEND_PARSE_PARAMETERS_NONE();
    if (handle->slot) {
        end_lease(handle, true);
    }
}

ZEND_METHOD(OxPHP_Shared_Pool_Handle, __serialize)
{
    lanepool_refuse_serialize(execute_data);
}

ZEND_METHOD(OxPHP_Shared_Pool_Handle, __unserialize)
{
    lanepool_refuse_unserialize(execute_data);
}

void lanepool_handle_register(void)
{
    handle_ce = register_class_OxPHP_Shared_Pool_Handle();
    handle_ce->create_object = handle_create;

    handle_handlers = std_object_handlers;
    handle_handlers.offset = offsetof(handle_object, std);
    handle_handlers.dtor_obj = handle_destruct;
    handle_handlers.free_obj = handle_free;
    handle_handlers.get_gc = handle_get_gc;
    handle_handlers.clone_obj = lanepool_refuse_clone;
    handle_handlers.compare = zend_objects_not_comparable;
}
