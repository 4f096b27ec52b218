/* Preloaded, it kills its process at the KILL_AT_STEP-th sync or removal of a file. Each replacement
   of a file has a sync before its rename and one after, so counting up visits every state. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_int steps;

static void *step(const char *function) {
    const char *last = getenv("KILL_AT_STEP");
    if (last && ++steps == atoi(last)) raise(SIGKILL);
    return dlsym(RTLD_NEXT, function);
}

int fsync(int file) { return ((int (*)(int))step("fsync"))(file); }

int unlink(const char *path) { return ((int (*)(const char *))step("unlink"))(path); }
