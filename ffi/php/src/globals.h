/* The state of one worker: a thread under ZTS, and otherwise the process. */
#ifndef LANEPOOL_GLOBALS_H
#define LANEPOOL_GLOBALS_H

#ifdef HAVE_CONFIG_H
#include "config.h"
#endif

#include <php.h>

ZEND_BEGIN_MODULE_GLOBALS(lanepool)
    struct lanepool_driver *drivers; /* every driver that still has an engine pool */
    HashTable *registry;             /* pools by key, or NULL */
    char *folder;                    /* lanepool.dir */
ZEND_END_MODULE_GLOBALS(lanepool)

ZEND_EXTERN_MODULE_GLOBALS(lanepool)
#define LANEPOOL_G(name) ZEND_MODULE_GLOBALS_ACCESSOR(lanepool, name)

#if defined(ZTS) && defined(COMPILE_DL_LANEPOOL)
ZEND_TSRMLS_CACHE_EXTERN()
#endif

#endif
