/* mysqlnd's calls to connect, as a lanepool_client. */
#ifndef LANEPOOL_MYSQL_H
#define LANEPOOL_MYSQL_H

#include "support/globals.h"

/* Hooks mysqlnd, through its plugin API. `openssl_module` may be NULL. Only seam.c calls it. */
bool lanepool_mysqlnd_install(const void *openssl_module);

/* Closes the connections of the handles that PHP has not freed with the request's objects. */
void lanepool_mysqlnd_end_request(void);

#endif
