// Calls a checked kernel from threads and from a child process, and prints the statuses.
#include "k.h"
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *divide_by_zeros(void *count) {
    double x[100], y[100], z[100];
    for (int i = 0; i < 100; i++) x[i] = 1, y[i] = i % 10 != 7;
    long failures = 0;
    for (long call = 0; call < (long)count; call++) failures += k(100, x, y, z) != 0;
    return (void *)failures;
}

int main(void) {
    pthread_t threads[4];
    for (int t = 0; t < 4; t++) pthread_create(&threads[t], NULL, divide_by_zeros, (void *)50);
    for (int t = 0; t < 4; t++) {
        void *failures;
        pthread_join(threads[t], &failures);
        printf("%ld ", (long)failures);
    }
    static char text[1 << 16], little[8] = "xxxxxxx";
    int length = k_fp_log(text, sizeof text);
    printf("%d %d %d %s\n", length == (int)strlen(text), k_fp_log(NULL, 0) == length, k_fp_log(little, 4) == length, little);
    fflush(stdout);
    if (fork() == 0) return divide_by_zeros((void *)1) != NULL;
    wait(NULL);
}
