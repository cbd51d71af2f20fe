/* Stops at the instructions that the kernels run, and has libgcc unwind from each. The caller's frame and
 * registers must always come out as they did on entry. Prints the statuses, and any place that is wrong. */

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "k.h"

#if defined(__x86_64__)
static const int preserved[] = {3, 6, 12, 13, 14, 15};
#define PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#else
static const int preserved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73, 74, 75, 76, 77, 78, 79};
#define PC(context) ((context)->uc_mcontext.pc)
#endif
enum { PRESERVED = sizeof preserved / sizeof *preserved };

typedef int kernel(int64_t, const double *, int64_t, double *);
static struct { uintptr_t address, stack, registers[PRESERVED]; } expected, found;
static uintptr_t entry, previous;
static long stops;

static int call(kernel *, int64_t, int64_t);

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *unused) {
    (void)unused;
    if (_Unwind_GetRegionStart(frame) != (uintptr_t)call) return _URC_NO_REASON;
    found.address = _Unwind_GetIP(frame);
    found.stack = _Unwind_GetCFA(frame);
    for (int i = 0; i < PRESERVED; i++) found.registers[i] = _Unwind_GetGR(frame, preserved[i]);
    return _URC_END_OF_STACK;
}

static void check(uintptr_t pc) {
    memset(&found, 0, sizeof found);
    _Unwind_Backtrace(visit, NULL);
    if (pc == entry) expected = found;
    if (!found.address || memcmp(&found, &expected, sizeof found)) printf("wrong at +%#lx ", pc - entry);
    stops++;
}

#if defined(__x86_64__)
/* The trap flag stops after each instruction, those of malloc and free included.
 * Some versions of QEMU enter a handler with the stack misaligned. */
__attribute__((force_align_arg_pointer)) static void stopped(int signal, siginfo_t *information, void *context) {
    ucontext_t *state = context;
    uintptr_t pc = PC(state);
    (void)signal, (void)information;
    if (pc == entry || (previous && pc != expected.address)) {
        /* Only the kernel's side of a call is under test. */
        if (pc - entry + (1 << 16) < 2 << 16 || pc == (uintptr_t)malloc || pc == (uintptr_t)free) check(pc);
        previous = pc;
    } else if (previous) {
        state->uc_mcontext.gregs[REG_EFL] &= ~0x100;
    }
}

#define START()                                                                                        \
    __asm__ volatile("mov $11, %%ebx; mov $12, %%r12d; mov $13, %%r13d; mov $14, %%r14d; mov $15, %%r15d;" \
                     "pushf; orl $0x100, (%%rsp); popf" ::: "rbx", "r12", "r13", "r14", "r15", "memory")
#else
/* There is no trap flag, so every instruction becomes an undefined one until it is first reached. */
static uint32_t original[1 << 16];
static size_t size;

static void stopped(int signal, siginfo_t *information, void *context) {
    uint32_t *pc = (uint32_t *)PC((ucontext_t *)context);
    (void)signal, (void)information;
    *pc = original[pc - (uint32_t *)entry];
    __builtin___clear_cache((char *)pc, (char *)(pc + 1));
    check((uintptr_t)pc);
}

static void plant(void) {
    uintptr_t page = entry & -(uintptr_t)getpagesize();
    memcpy((void *)entry, original, size);
    for (size = 0; _Unwind_FindEnclosingFunction((void *)(entry + size + 1)) == (void *)entry;) size += 4;
    mprotect((void *)page, entry + size - page, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(original, (void *)entry, size);
    memset((void *)entry, 0, size);
    __builtin___clear_cache((char *)entry, (char *)entry + size);
}

#define START()                                                                                          \
    plant();                                                                                             \
    __asm__ volatile(".irp n,19,20,21,22,23,24,25,26,27,28; mov x\\n, \\n; .endr;"                       \
                     ".irp n,8,9,10,11,12,13,14,15; fmov d\\n, \\n\\().0; .endr" ::: "x19", "x20", "x21", \
                     "x22", "x23", "x24", "x25", "x26", "x27", "x28", "d8", "d9", "d10", "d11", "d12", "d13", \
                     "d14", "d15", "memory")
#endif

static int call(kernel *function, int64_t n, int64_t at) {
    static double x[1000], result;
#if defined(__aarch64__)
    if (entry != (uintptr_t)function) size = 0;
#endif
    entry = (uintptr_t)function, previous = 0, stops = 0;
    START();
    int status = function(n, x, at, &result);
    if (stops < 3) printf("only %ld stops ", stops);
    return status;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = stopped, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGILL, &action, NULL);
    /* Neither may start up inside the handler. */
    _Unwind_Backtrace(visit, NULL);
    printf("statuses");
    kernel *kernels[] = {leaf, crowded, deep};
    for (int i = 0; i < 3; i++) {
        printf(" %d", call(kernels[i], 600, 1));
        printf(" %d", call(kernels[i], -1, 1));
        printf(" %d", call(kernels[i], 30, 30));
    }
    return 0;
}
