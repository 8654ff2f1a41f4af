/* The object of every pool class: it owns a driver. */
#ifndef LANEPOOL_OWNER_H
#define LANEPOOL_OWNER_H

#include "driver/driver.h"

typedef struct lanepool_owner {
    lanepool_driver *driver; /* NULL until the constructor has run */
    zend_object std;
} lanepool_owner;

static zend_always_inline lanepool_owner *lanepool_owner_from(zend_object *object)
{
    return (lanepool_owner *)((char *)object - offsetof(lanepool_owner, std));
}

/* All but the destructor. The object cannot be cloned. */
void lanepool_owner_init_handlers(zend_object_handlers *handlers);

zend_object *lanepool_owner_new(zend_class_entry *ce, const zend_object_handlers *handlers);

/* The end of a constructor, once the driver has its hooks. */
void lanepool_owner_adopt(zend_object *object, lanepool_driver *driver);

/* If `object` is a pool whose destructor is still to run, runs it. */
void lanepool_owner_end_request(zend_object *object);

#endif
