/*
 * The sockets that tasks are suspended on. They are in one epoll set with the worker's descriptor,
 * so a scheduler watches a single stream however many queries are running.
 */
#ifndef LANEPOOL_SOCKETS_H
#define LANEPOOL_SOCKETS_H

#include "support/globals.h"

typedef struct lanepool_socket_watch {
    lanepool_link link;
    int descriptor;
    bool is_armed;
    bool is_inherited; /* the process has forked, and the socket is the parent's */
} lanepool_socket_watch;

/* A new descriptor for the set, which is readable whenever a member is ready. -1 with errno. */
int lanepool_sockets_descriptor(void);

/* Adds a socket to the set, for poll()'s `events`. False if the kernel refuses. */
bool lanepool_socket_watch_begin(lanepool_socket_watch *watch, int descriptor, short events);

/* The first takes the socket out of the set. The second does too, and forgets the watch. */
void lanepool_socket_watch_disarm(lanepool_socket_watch *watch);
void lanepool_socket_watch_end(lanepool_socket_watch *watch);

/* Calls `on_ready`, which has to disarm it, with each watch that is ready or inherited. */
void lanepool_sockets_poll(void (*on_ready)(lanepool_socket_watch *watch));

/* Runs inside fork(). A child shares the set and the sockets with its parent, and drops both. */
void lanepool_sockets_enter_child(void);

void lanepool_sockets_begin_request(void);
void lanepool_sockets_end_request(void);

#endif
