/* Times each kernel as a plain loop and on threads. `run` builds it. */

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "plain.h"
#include "shared.h"

typedef int Kernel(int64_t, const double *, double *);

static _Alignas(64) double x[1 << 22], y[1 << 22];

/* The least time for one call, over batches that are long enough to time. */
static double seconds(Kernel *kernel, int64_t n) {
    double best = 1e9, start = omp_get_wtime();
    for (int calls = 1; omp_get_wtime() - start < 0.25;) {
        double before = omp_get_wtime();
        for (int call = 0; call < calls; call++)
            if (kernel(n, x, y) != NC_OK) abort();
        double taken = omp_get_wtime() - before;
        if (taken < 1e-4) calls *= 2;
        else if (taken / calls < best) best = taken / calls;
    }
    return best;
}

static void compare(const char *name, Kernel *plain, Kernel *shared, int64_t n) {
    double one = seconds(plain, n), all = seconds(shared, n);
    printf("%-10s %8ld %12.3f us %12.3f us %6.2fx\n", name, (long)n, 1e6 * one, 1e6 * all, one / all);
}

#define COMPARE(name, n) compare(#name, plain_##name, shared_##name, n)

int main(void) {
    for (int i = 0; i < 1 << 22; i++) x[i] = i % 97 * 0.01;
    COMPARE(product, 1000);
    COMPARE(product, 200);
    COMPARE(product, 8);
    COMPARE(functions, 1000000);
    COMPARE(functions, 10000);
    COMPARE(forces, 2000);
    COMPARE(triangle, 4000);
    COMPARE(stream, 4000000);
    COMPARE(stream, 1000);
}
