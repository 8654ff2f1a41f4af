#include "wires/postgres.h"

#include "wires/waits.h"

lanepool_postgres_upcall_table lanepool_postgres_upcalls;

static lanepool_pq_calls real;
static void *(*real_swoole_connect)(const char *conninfo);

typedef struct postgres_client {
    lanepool_client client;
    lanepool_pq_login *login;
    void *handle;
    bool is_on_wire; /* for a reset: the handle's own options ask for no login */
} postgres_client;

static lanepool_bytes name(const lanepool_client *client)
{
    return lanepool_pq_name(((const postgres_client *)client)->login);
}

static void replace_handle(postgres_client *self, void *handle)
{
    lanepool_pq_finish(self->handle);
    self->handle = handle;
}

static void refuse(lanepool_client *client, const char *reason)
{
    postgres_client *self = (postgres_client *)client;

    replace_handle(self, lanepool_pq_refuse(self->login, reason));
}

static lanepool_wire *open_wire(lanepool_client *client)
{
    postgres_client *self = (postgres_client *)client;

    replace_handle(self, NULL);
    lanepool_wire *wire = lanepool_pq_open(self->login, &self->handle, &client->is_server_full);
    if (!wire && !self->handle) {
        refuse(client, LANEPOOL_LOST_AFTER_LOGIN);
    }
    return wire;
}

static bool attach(lanepool_client *client, lanepool_wire *wire, bool is_new)
{
    postgres_client *self = (postgres_client *)client;

    replace_handle(self, lanepool_pq_attach(self->login, wire, is_new));
    return self->handle != NULL;
}

static void refuse_again(lanepool_client *client, const char *reason)
{
    lanepool_pq_refuse_again(((postgres_client *)client)->handle, reason);
}

/* A handle keeps its options, so it stays on wires or stays direct. */
static lanepool_wire *open_again(lanepool_client *client)
{
    const postgres_client *self = (postgres_client *)client;
    void *other = NULL;

    if (!self->is_on_wire) {
        return lanepool_pq_open_again(self->handle);
    }
    lanepool_wire *wire = lanepool_pq_open(self->login, &other, &client->is_server_full);
    if (wire && !other) {
        return wire;
    }
    lanepool_pq_finish(other);
    if (wire) {
        lanepool_wire_close(wire);
    }
    refuse_again(client, client->is_server_full
                             ? "Lanepool: the server has too many connections"
                             : "Lanepool: no new connection could be made for this handle");
    return NULL;
}

static bool attach_again(lanepool_client *client, lanepool_wire *wire, bool is_new)
{
    const postgres_client *self = (postgres_client *)client;

    return self->is_on_wire && lanepool_pq_attach_again(self->login, wire, is_new, self->handle);
}

/* A wait for a connection may run into the time limit. */
static void borrow(postgres_client *self, lanepool_lender *lender)
{
    self->client.key = lanepool_pq_key(self->login);
    zend_try
    {
        lender->lend(lender, &self->client);
    }
    zend_catch
    {
        lanepool_pq_login_free(self->login);
        zend_bailout();
    }
    zend_end_try();
    lanepool_pq_login_free(self->login);
}

static void *connect_or(void *(*otherwise)(const char *), const char *conninfo)
{
    static const lanepool_client_ops ops = {name, NULL, open_wire, attach, refuse};
    lanepool_lender *lender = lanepool_take_lender();
    postgres_client self = {.client.ops = &ops};

    if (!lender || !(self.login = lanepool_pq_login_new(conninfo))) {
        return otherwise(conninfo);
    }
    borrow(&self, lender);
    return self.handle;
}

static void *connect_hook(const char *conninfo)
{
    return connect_or(real.connect, conninfo);
}

/* PQconnectPoll() then finds the handle connected. */
static void *connect_start_hook(const char *conninfo)
{
    return connect_or(real.connect_start, conninfo);
}

static void *swoole_connect_hook(const char *conninfo)
{
    return connect_or(real_swoole_connect, conninfo);
}

static void reset_hook(void *handle)
{
    static const lanepool_client_ops ops = {name, NULL, open_again, attach_again, refuse_again};
    lanepool_lender *lender = lanepool_postgres_upcalls.lender_for_resets();
    postgres_client self = {.client.ops = &ops, .handle = handle};

    if (!lender || !(self.login = lanepool_pq_login_of(handle, &self.is_on_wire))) {
        real.reset(handle);
        return;
    }
    lanepool_pq_end_session(handle);
    lanepool_pq_detach(handle);
    borrow(&self, lender);
}

static void finish_hook(void *handle)
{
    lanepool_pq_end_session(handle);
    if (lanepool_postgres_upcalls.keeps_handle(handle)) {
        lanepool_pq_detach(handle);
    } else {
        real.finish(handle);
    }
}

/* This part is in C, so that a bailout during a query crosses no Rust frame. */
static int poll_hook(struct pollfd *sockets, nfds_t count, int timeout_ms)
{
    lanepool_wire *wire = count == 1 ? lanepool_pq_wire_to_await(sockets->fd) : NULL;

    if (wire) {
        timeout_ms = lanepool_before_poll(wire, sockets->events, timeout_ms);
        /* Another task may have made libpq close the descriptor, whose number is then anybody's. */
        if (lanepool_pq_wire_to_await(sockets->fd) != wire) {
            timeout_ms = 0;
        }
    }
    return real.poll(sockets, count, timeout_ms);
}

bool lanepool_postgres_install(const void *module)
{
    static const lanepool_pq_calls hooks = {connect_hook, connect_start_hook, reset_hook,
                                            finish_hook, poll_hook};

    return lanepool_pq_install(module, &hooks, &real);
}

bool lanepool_postgres_install_in_swoole(const void *module)
{
    /* In this order, so that no call reaches a lender unless all of its driver's are hooked. */
    return lanepool_pq_install_in_swoole(module, swoole_connect_hook, &real_swoole_connect) &&
           lanepool_postgres_install(module);
}
