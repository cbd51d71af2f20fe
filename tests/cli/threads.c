/* Calls the kernels of tests/cli/threads.rs as a threaded host would, and prints what it finds. */

#include <dirent.h>
#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "k.h"

enum { N = 1 << 19 };

static float x[N], y[2][N];

static int threads(void) {
    int count = -2;
    DIR *tasks = opendir("/proc/self/task");
    while (readdir(tasks)) count++;
    closedir(tasks);
    return count;
}

static int all_are(const float *values, float wanted) {
    for (int i = 0; i < N; i++)
        if (values[i] != wanted) return 0;
    return 1;
}

static void fill(float value) {
    for (int i = 0; i < N; i++) x[i] = value;
}

static void *call(void *out) { return divide(N, 2, x, out) ? out : NULL; }

int main(void) {
    omp_set_num_threads(3);
    int before = threads(), status = divide(100, 2, x, y[0]);
    printf("tiny %d\n", threads() - before);

    /* The first threads are born in this call, and must not keep its mode. */
    fill(0x1p-126f);
    status |= flushing(N, x, y[0]);
    printf("large %d flushed %d\n", threads() - before, all_are(y[0], 0));
    int leaks = 0;
#pragma omp parallel reduction(+ : leaks)
    leaks += x[0] / 2 == 0;
    printf("leaks %d\n", leaks);

    fill(1);
    fesetround(FE_DOWNWARD);
    status |= divide(N, 3, x, y[0]);
    fesetround(FE_TONEAREST);
    printf("rounded down %d\n", all_are(y[0], 0x1.555554p-2f));

    int overflows = 0;
    for (int at = N - 1; at > 0; at -= N / 8) {
        x[at] = 0x1p127f;
        feclearexcept(FE_ALL_EXCEPT);
        status |= divide(N, 0.5, x, y[0]);
        overflows += fetestexcept(FE_OVERFLOW) != 0;
        x[at] = 1;
    }
    feclearexcept(FE_ALL_EXCEPT);
    status |= divide(N, 0.5, x, y[0]);
    printf("overflows %d then %d\n", overflows, fetestexcept(FE_ALL_EXCEPT));

    pthread_t callers[2];
    for (int k = 0; k < 2; k++) pthread_create(&callers[k], NULL, call, y[k]);
    for (int k = 0; k < 2; k++) pthread_join(callers[k], NULL);
    printf("callers %d", all_are(y[0], 0.5) && all_are(y[1], 0.5));
    memset(y, 0, sizeof y);
#pragma omp parallel for
    for (int k = 0; k < 2; k++) call(y[k]);
    printf(" %d\nstatus %d\n", all_are(y[0], 0.5) && all_are(y[1], 0.5), status);
}
