#include "fail.h"

#include "workers.h"

#include <unistd.h>

void fail_begin(void)
{
    flockfile(stderr);
    fprintf(stderr, "%s, in request %ld: ", current_worker()->role, current_worker()->request);
}

void fail_end(void)
{
    fputc('\n', stderr);
    _exit(1);
}
