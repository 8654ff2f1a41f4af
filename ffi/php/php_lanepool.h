/* The module entry of the `lanepool` extension. */
#ifndef PHP_LANEPOOL_H
#define PHP_LANEPOOL_H

#include <php.h>

#define PHP_LANEPOOL_VERSION "0.1.0"

extern zend_module_entry lanepool_module_entry;
#define phpext_lanepool_ptr &lanepool_module_entry

#endif
