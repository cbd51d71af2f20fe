#include <stdint.h>

int upper_case(int64_t n, const uint8_t *restrict text, uint8_t *restrict y, int64_t *restrict result)
{
    int64_t i = 0;
    for (; i < n && text[i] != 0; i++)
        y[i] = text[i] >= 97 && text[i] <= 122 ? text[i] - 32 : text[i];
    *result = i;
    return 0;
}
