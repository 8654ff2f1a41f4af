#ifndef FAIL_H
#define FAIL_H

#include <stdio.h>

/* Ends the process from any thread, with a message as for printf. */
#define fail(...) (fail_begin(), fprintf(stderr, __VA_ARGS__), fail_end())

void fail_begin(void);
_Noreturn void fail_end(void);

#endif
