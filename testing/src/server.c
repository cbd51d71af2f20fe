/* The other end of child.rs. It knows nothing of kernels: the trampoline and the memory come from there.
   A request is three words (what to do, a number, the length of a text) and the text. The answer is a word. */

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { MAP, INSTALL, OPEN, FIND, RUN };

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "the call server failed: %s\n", problem);
    exit(1);
}

/* Ends as the signal would, but with no core file and no message from the emulator. */
static void stop(int signal) { _exit(128 + signal); }

static void catch_signals(void) {
    static char stack[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT, SIGVTALRM};
    for (size_t k = 0; k < sizeof signals / sizeof *signals; k++)
        sigaction(signals[k], &(struct sigaction){.sa_handler = stop, .sa_flags = SA_ONSTACK}, NULL);
}

static void *map(const char *path, size_t bytes) {
    char *fenced = mmap(NULL, bytes + 2 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(fenced != MAP_FAILED, "no room for the fences");
    int file = open(path, O_RDWR);
    void *pages = mmap(fenced + FENCE, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    require(pages != MAP_FAILED, "cannot share memory");
    close(file);
    return pages;
}

static void *install(const char *code, size_t bytes) {
    char *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(copy != MAP_FAILED, "no room for the trampoline");
    memcpy(copy, code, bytes);
    require(mprotect(copy, bytes, PROT_READ | PROT_EXEC) == 0, "cannot make the trampoline executable");
    __builtin___clear_cache(copy, copy + bytes);
    return copy;
}

static void *serve(uint64_t request, uint64_t number, const char *text, size_t length) {
    static void *library;
    switch (request) {
    case MAP:
        return map(text, number);
    case INSTALL:
        return install(text, length);
    case OPEN:
        if (library) dlclose(library);
        library = dlopen(text, RTLD_NOW);
        require(library != NULL, dlerror());
        return library;
    case FIND:
        return dlsym(library, text);
    case RUN:
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = SECONDS_PER_CALL}, NULL);
        ((void (*)(void))number)();
    }
    return NULL;
}

int main(void) {
    catch_signals();
    static char text[1 << 16];
    uint64_t words[3];
    while (fread(words, sizeof words, 1, stdin) == 1) {
        require(words[2] < sizeof text && fread(text, 1, words[2], stdin) == words[2], "a bad request");
        text[words[2]] = 0;
        void *answer = serve(words[0], words[1], text, words[2]);
        if (write(STDOUT_FILENO, &answer, sizeof answer) != sizeof answer) break;
    }
    return 0;
}
