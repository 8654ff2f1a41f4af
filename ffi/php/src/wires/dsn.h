/* The name of the budget for a PDO's server, database and user, without connecting. */
#ifndef LANEPOOL_DSN_H
#define LANEPOOL_DSN_H

#include "support/globals.h"

/* It is the name that the driver's call to connect would give. `user` may be NULL. */
zend_string *lanepool_name_of_dsn(lp_dialect dialect, const char *dsn, const char *user);

/* The same for libpq's connection string. Without libpq's help all such budgets are one. */
zend_string *lanepool_name_of_conninfo(const char *conninfo);

#endif
