/* What the host offers to scripts: the functions of the namespace Host. */
#ifndef MODULE_H
#define MODULE_H

#include <php.h>

extern zend_module_entry host_module_entry;

#endif
