/* The constructor's DSN and options. Bad ones are refused there, although nothing connects. */
#ifndef LANEPOOL_PDO_OPTIONS_H
#define LANEPOOL_PDO_OPTIONS_H

#include "pdo/pooled_pdo.h"

/* Reads the DSN and the options into the pooled PDO, and into `config` and `name`, which the caller
 * frees.
 */
bool lanepool_pooled_pdo_read_options(lanepool_pooled_pdo *pooled, zend_string *dsn,
                                      HashTable *options, lp_config *config, zend_string **name);

#endif
