#include "support/object_watch.h"

/* A watched object has a copy of its handlers, by which this is found. */
typedef struct watch {
    zend_object_handlers handlers;
    const zend_object_handlers *original;
    void (*on_free)(void *data);
    void *data;
} watch;

static watch take(zend_object *object)
{
    watch *found = (watch *)object->handlers;
    const watch taken = *found;

    object->handlers = taken.original;
    efree(found);
    return taken;
}

static void free_object(zend_object *object)
{
    const watch taken = take(object);

    object->handlers->free_obj(object);
    taken.on_free(taken.data);
}

void lanepool_object_watch(zend_object *object, void (*on_free)(void *data), void *data)
{
    watch *made = emalloc(sizeof *made);

    *made = (watch){*object->handlers, object->handlers, on_free, data};
    made->handlers.free_obj = free_object;
    object->handlers = &made->handlers;
}

bool lanepool_object_is_watched(const zend_object *object)
{
    return object->handlers->free_obj == free_object;
}

void lanepool_object_watch_end(zend_object *object)
{
    if (lanepool_object_is_watched(object)) {
        const watch taken = take(object);

        taken.on_free(taken.data);
    }
}
