/* Swoole as the scheduler, through its PHP classes and one hook of its C API. */
#ifndef LANEPOOL_SWOOLE_H
#define LANEPOOL_SWOOLE_H

#include "loop/scheduler.h"

/* It keeps its own state, so any object will do for it. */
extern const lanepool_scheduler lanepool_swoole_scheduler;

void lanepool_swoole_register(void);
void lanepool_swoole_begin_request(void);
void lanepool_swoole_end_request(void);

/* Once every module has started. `cancel` ends the queries of coroutines that outlast their loop.
 */
void lanepool_swoole_follow_loops(void (*cancel)(void));

/* Follows the start of a coroutine. */
void lanepool_swoole_note_start(void);

/* Asks for a turn of the loop, and runs no code of the script's. False if there is no loop. */
bool lanepool_swoole_queue_turn(void);

/* Runs inside fork(). */
void lanepool_swoole_enter_child(void);

/* Whether the caller is in a coroutine, and the hook that this constant names is on. */
bool lanepool_swoole_hooks(const char *constant);

#endif
