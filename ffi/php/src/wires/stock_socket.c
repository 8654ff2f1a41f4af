#include "wires/stock_socket.h"

#include "loop/flows.h"

static const char *const protocols[] = {"tcp", "unix"};

static php_stream_transport_factory stock[2];
static _Thread_local php_stream_transport_factory replaced[2]; /* or NULL */

static php_stream_transport_factory factory_of(const char *protocol)
{
    return zend_hash_str_find_ptr(php_stream_xport_get_hash(), protocol, strlen(protocol));
}

/* The table is put back before the login can yield, so no other coroutine finds this in it. */
static php_stream *open_once(const char *protocol, size_t protocol_length, const char *name,
                             size_t name_length, const char *persistent_id, int options, int flags,
                             struct timeval *timeout, php_stream_context *context STREAMS_DC)
{
    lanepool_stock_socket_end();
    return stock[*protocol == 'u'](protocol, protocol_length, name, name_length, persistent_id,
                                   options, flags, timeout, context STREAMS_REL_CC);
}

void lanepool_stock_socket_register(void)
{
    for (int i = 0; i < 2; i++) {
        stock[i] = factory_of(protocols[i]);
    }
}

void lanepool_stock_socket_begin(void)
{
    for (int i = 0; i < 2 && lanepool_is_in_coroutine(); i++) {
        const php_stream_transport_factory factory = factory_of(protocols[i]);

        if (stock[i] && factory != stock[i] && factory != open_once) {
            replaced[i] = factory;
            php_stream_xport_register(protocols[i], open_once);
        }
    }
}

void lanepool_stock_socket_end(void)
{
    for (int i = 0; i < 2; i++) {
        if (replaced[i]) {
            php_stream_xport_register(protocols[i], replaced[i]);
            replaced[i] = NULL;
        }
    }
}
