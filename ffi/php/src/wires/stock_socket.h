/* Swoole's hooks replace PHP's sockets with its own, whose TLS and buffers the seam cannot take
 * over. So the pool's logins get PHP's. */
#ifndef LANEPOOL_STOCK_SOCKET_H
#define LANEPOOL_STOCK_SOCKET_H

#include "support/globals.h"

/* After the openssl module has started. */
void lanepool_stock_socket_register(void);

/* Between these, the first TCP or Unix stream that a coroutine opens is PHP's own. */
void lanepool_stock_socket_begin(void);
void lanepool_stock_socket_end(void);

#endif
