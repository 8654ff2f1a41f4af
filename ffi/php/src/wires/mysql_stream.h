/* The PHP stream that mysqlnd has in its socket's place. */
#ifndef LANEPOOL_MYSQL_STREAM_H
#define LANEPOOL_MYSQL_STREAM_H

#include "support/wires.h"

typedef struct lanepool_mysql_stream {
    lanepool_link link;               /* in LANEPOOL_G(mysql_streams) */
    php_stream_ops ops;               /* the stream's, which is how this is found */
    const php_stream_ops *direct_ops; /* a direct wire's stream is mysqlnd's own, and had these */
    lanepool_wire *wire;
    void *connection;   /* a MYSQLND_CONN_DATA */
    int timeout_ms;     /* for a read; below 0 is none */
    unsigned int flags; /* the login's */
    /* Cancels the statement whose reply has not come in time. */
    void (*cancel)(const struct lanepool_mysql_stream *self);
    zend_string *user;
    zend_string *password;
} lanepool_mysql_stream;

/* A stream on a wire, for a connection that may have to log in again. */
php_stream *lanepool_mysql_stream_new(lanepool_mysql_stream settings, bool is_unix);

/* Has a direct wire told when `stream` is closed. */
void lanepool_mysql_stream_watch(php_stream *stream, lanepool_wire *wire, void *connection);

/* NULL for any other stream, and for NULL. */
lanepool_mysql_stream *lanepool_mysql_stream_of(const php_stream *stream);

#endif
