/* Swoole as the scheduler, through its PHP classes alone. */
#ifndef LANEPOOL_SWOOLE_H
#define LANEPOOL_SWOOLE_H

#include "loop/scheduler.h"

/* It keeps its own state, so any object will do for it. */
extern const lanepool_scheduler lanepool_swoole_scheduler;

void lanepool_swoole_register(void);
void lanepool_swoole_begin_request(void);
void lanepool_swoole_end_request(void);

/* A coroutine has started, or has ended. Neither runs code of the script's. */
void lanepool_swoole_note_start(void);
void lanepool_swoole_note_end(void);

/* Runs inside fork(). */
void lanepool_swoole_enter_child(void);

/* Whether the caller is in a coroutine, and the hook that this constant names is on. */
bool lanepool_swoole_hooks(const char *constant);

#endif
