/* The arguments of OxPHP\Shared\Pool's constructor. */
#ifndef LANEPOOL_OPTIONS_H
#define LANEPOOL_OPTIONS_H

#include "driver/driver.h"

/* The name and the callables are borrowed from the call. */
typedef struct lanepool_options {
    lp_config config;
    zend_string *name; /* or NULL */
    zend_fcall_info hooks[LANEPOOL_HOOK_COUNT];
    zend_fcall_info_cache caches[LANEPOOL_HOOK_COUNT];
} lanepool_options;

/* Each returns false with an exception thrown, which names the argument. */
bool lanepool_options_parse(zend_execute_data *execute_data, lanepool_options *options);
bool lanepool_check_max_size(uint32_t position, zend_long value, bool named);
bool lanepool_check_name(uint32_t position, const zend_string *name);

#endif
