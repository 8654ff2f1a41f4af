/* Preloaded under valgrind. A fork child abandons what it inherited, so only its bad accesses
 * count. An exec starts valgrind anew, with the leak check. */

#include <pthread.h>
#include <valgrind/valgrind.h>

static void end_leak_check(void)
{
    VALGRIND_CLO_CHANGE("--leak-check=no");
}

__attribute__((constructor)) static void watch_forks(void)
{
    (void)pthread_atfork(NULL, NULL, end_leak_check);
}
