/* The true values of the math functions, from the C library in a wider type: WIDE is double when REAL is
   float, and long double when it is double. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <tgmath.h>

#define PI ((WIDE)3.14159265358979323846264338327950288L)

/* Taking off the nearest integer is exact. */
static WIDE sin_pi(WIDE x) {
    WIDE turns = rint(x), sign = rint(turns / 2) == turns / 2 ? 1 : -1;
    return x - turns == 0 ? copysign((WIDE)0, x) : sign * sin(PI * (x - turns));
}

static WIDE cos_pi(WIDE x) {
    WIDE turns = rint(x), sign = rint(turns / 2) == turns / 2 ? 1 : -1;
    return sign * sin(PI * (0.5 - fabs(x - turns))) + 0;
}

#define FUNCTION(name, expression) \
    void true_##name(size_t count, const REAL *xs, const REAL *ys, WIDE *values) { \
        for (size_t k = 0; k < count; k++) { \
            WIDE x = xs[k], y = ys[k]; \
            values[k] = expression; \
        } \
    }
#define UNARY(name) FUNCTION(name, name(x))
#define BINARY(name) FUNCTION(name, name(x, y))

UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(cbrt)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(erf) BINARY(pow) BINARY(hypot) BINARY(atan2)
FUNCTION(sinpi, sin_pi(x)) FUNCTION(cospi, cos_pi(x))

/* Infinity counts as the power of two that follows the largest REAL. */
static WIDE clamped(WIDE x) {
    return x > BEYOND ? BEYOND : x < -BEYOND ? -BEYOND : x;
}

/* The distance between the REALs around x. */
static WIDE ulp(WIDE x) {
    WIDE size = fabs(x) < LEAST_NORMAL ? LEAST_NORMAL : fabs(x) < BEYOND ? fabs(x) : BEYOND / 2;
    if (sizeof(WIDE) != sizeof(uint64_t))
        return ldexp((WIDE)EPSILON, ilogb(size));
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits &= UINT64_C(0x7ff) << 52;
    memcpy(&size, &bits, sizeof bits);
    return size * EPSILON;
}

/* The error of each result in ULP. It is infinite unless a true NaN, infinity or zero is matched exactly. */
void errors(size_t count, const WIDE *values, const REAL *results, int signed_zeros, double *ulps) {
    for (size_t k = 0; k < count; k++) {
        WIDE value = values[k], result = results[k];
        int is_special = (value != value) | (result != result) | (value == 0) | (fabs(value) == INFINITY);
        int signs_match = !signed_zeros | (copysign((WIDE)1, value) == copysign((WIDE)1, result));
        int matches = ((value != value) & (result != result)) | ((value == result) & signs_match);
        WIDE error = fabs(clamped(result) - clamped(value)) / ulp(value);
        ulps[k] = matches ? 0 : is_special | !signs_match ? INFINITY : error;
    }
}
