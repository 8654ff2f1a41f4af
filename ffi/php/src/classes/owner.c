#include "classes/owner.h"

#include "loop/loop.h"

static void owner_free(zend_object *object)
{
    lanepool_owner *owner = lanepool_owner_from(object);
    lanepool_driver *driver = owner->driver;

    /* Weak references go first: freeing the callbacks may run destructors that would use one. */
    zend_object_std_dtor(object);
    owner->driver = NULL;
    if (driver) {
        lanepool_driver_free(driver);
    }
}

static HashTable *owner_get_gc(zend_object *object, zval **table, int *count)
{
    lanepool_driver *driver = lanepool_owner_from(object)->driver;
    zend_get_gc_buffer *buffer = zend_get_gc_buffer_create();

    if (driver) {
        lanepool_driver_add_to_gc(driver, buffer);
    }
    zend_get_gc_buffer_use(buffer, table, count);
    return object->properties;
}

void lanepool_owner_init_handlers(zend_object_handlers *handlers)
{
    *handlers = std_object_handlers;
    handlers->offset = offsetof(lanepool_owner, std);
    handlers->free_obj = owner_free;
    handlers->get_gc = owner_get_gc;
    handlers->clone_obj = NULL;
    handlers->compare = zend_objects_not_comparable;
}

zend_object *lanepool_owner_new(zend_class_entry *ce, const zend_object_handlers *handlers)
{
    lanepool_owner *owner = zend_object_alloc(sizeof *owner, ce);

    zend_object_std_init(&owner->std, ce);
    owner->std.handlers = handlers;
    return &owner->std;
}

void lanepool_owner_adopt(zend_object *object, lanepool_driver *driver)
{
    lanepool_owner_from(object)->driver = driver;
    /* If an earlier call of the constructor threw, PHP has cancelled the destructor. */
    GC_DEL_FLAGS(object, IS_OBJ_DESTRUCTOR_CALLED);
    lanepool_loop_attach_for_pools();
}

void lanepool_owner_end_request(zend_object *object)
{
    if (object->handlers->free_obj == owner_free &&
        !(OBJ_FLAGS(object) & IS_OBJ_DESTRUCTOR_CALLED)) {
        GC_ADD_FLAGS(object, IS_OBJ_DESTRUCTOR_CALLED);
        GC_ADDREF(object);
        object->handlers->dtor_obj(object);
        OBJ_RELEASE(object);
    }
}
