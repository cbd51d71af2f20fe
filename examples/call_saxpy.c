/* Calls a kernel from C:
 *
 *     nc compile examples/saxpy.nc
 *     cc examples/call_saxpy.c -I. -L. -lsaxpy -Wl,-rpath,'$ORIGIN' -o call_saxpy
 *     ./call_saxpy
 */
#include <stdio.h>

#include "saxpy.h"

int main(void) {
    const float x[] = {1, 2, 3};
    float y[] = {10, 20, 30};
    int status = saxpy(3, 2.0f, x, y);
    if (status != NC_OK) {
        fprintf(stderr, "saxpy returned status %d\n", status);
        return 1;
    }
    printf("%g %g %g\n", y[0], y[1], y[2]);
    return 0;
}
