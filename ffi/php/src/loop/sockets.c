#include "loop/sockets.h"

#include "driver/fork.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define EVENTS_AT_ONCE 64

static void close_set(lanepool_sockets *self)
{
    if (self->set >= 0) {
        close(self->set);
        self->set = -1;
    }
}

static bool open_set(lanepool_sockets *self)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = NULL};
    int worker;

    if (lp_thread_descriptor(&worker) != LP_OK) {
        return false;
    }
    self->set = epoll_create1(EPOLL_CLOEXEC);
    if (self->set >= 0 && epoll_ctl(self->set, EPOLL_CTL_ADD, worker, &event) != 0) {
        close_set(self);
    }
    lanepool_fork_watch_loop(true);
    return self->set >= 0;
}

int lanepool_sockets_descriptor(void)
{
    lanepool_sockets *self = &LANEPOOL_G(sockets);

    return self->set >= 0 || open_set(self) ? fcntl(self->set, F_DUPFD_CLOEXEC, 3) : -1;
}

bool lanepool_socket_watch_begin(lanepool_socket_watch *watch, int descriptor, short events)
{
    lanepool_sockets *self = &LANEPOOL_G(sockets);
    struct epoll_event event = {
        .events = (events & POLLIN ? EPOLLIN : 0) | (events & POLLOUT ? EPOLLOUT : 0),
        .data.ptr = watch,
    };

    if (epoll_ctl(self->set, EPOLL_CTL_ADD, descriptor, &event) != 0) {
        return false;
    }
    *watch = (lanepool_socket_watch){.descriptor = descriptor, .is_armed = true};
    lanepool_link_before(&self->watches, &watch->link);
    LANEPOOL_G(loop).reasons_to_live++;
    return true;
}

void lanepool_socket_watch_disarm(lanepool_socket_watch *watch)
{
    if (!watch->is_armed) {
        return;
    }
    watch->is_armed = false;
    LANEPOOL_G(loop).reasons_to_live--;
    if (!watch->is_inherited) {
        epoll_ctl(LANEPOOL_G(sockets).set, EPOLL_CTL_DEL, watch->descriptor, NULL);
    }
}

void lanepool_socket_watch_end(lanepool_socket_watch *watch)
{
    lanepool_socket_watch_disarm(watch);
    lanepool_unlink(&watch->link);
}

void lanepool_sockets_poll(void (*on_ready)(lanepool_socket_watch *watch))
{
    lanepool_sockets *self = &LANEPOOL_G(sockets);
    struct epoll_event events[EVENTS_AT_ONCE];

    /* Inherited watches are the oldest. */
    for (lanepool_link *link = self->watches.next;
         link != &self->watches && ((lanepool_socket_watch *)link)->is_inherited;
         link = link->next) {
        if (((lanepool_socket_watch *)link)->is_armed) {
            on_ready((lanepool_socket_watch *)link);
        }
    }
    if (lanepool_list_is_empty(&self->watches)) {
        return;
    }
    /* If more are ready, the set stays readable. */
    const int count = epoll_wait(self->set, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr) {
            on_ready(events[i].data.ptr);
        }
    }
}

/* The number stays taken, since a client library will close it. */
static void disconnect(int descriptor)
{
    const int dead = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (dead >= 0) {
        dup2(dead, descriptor);
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
        close(dead);
    }
}

void lanepool_sockets_enter_child(void)
{
    lanepool_sockets *self = &LANEPOOL_G(sockets);

    close_set(self);
    for (lanepool_link *link = self->watches.next; link != &self->watches; link = link->next) {
        lanepool_socket_watch *watch = (lanepool_socket_watch *)link;

        watch->is_inherited = true;
        disconnect(watch->descriptor);
    }
}

void lanepool_sockets_begin_request(void)
{
    LANEPOOL_G(sockets).set = -1;
    lanepool_list_init(&LANEPOOL_G(sockets).watches);
}

void lanepool_sockets_end_request(void)
{
    close_set(&LANEPOOL_G(sockets));
    lanepool_fork_watch_loop(false);
}
