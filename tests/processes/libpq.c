/*
 * Preloaded into a PHP worker. It stands for a system on which a library's import table cannot be
 * made writable, so that no seam can be installed under libpq.
 */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

#define FIND(variable, name) (*(void **)&(variable) = dlsym(RTLD_NEXT, name))

/* With RTLD_DEEPBIND, which PHP asks for, an extension would not see the function below. */
void *dlopen(const char *file, int mode)
{
    void *(*real)(const char *, int);

    FIND(real, "dlopen");
    return real(file, mode & ~RTLD_DEEPBIND);
}

int mprotect(void *addr, size_t len, int prot)
{
    int (*real)(void *, size_t, int);
    Dl_info library;

    if ((prot & PROT_WRITE) && dladdr(addr, &library)) {
        errno = EACCES;
        return -1;
    }
    FIND(real, "mprotect");
    return real(addr, len, prot);
}
