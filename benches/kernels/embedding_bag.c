#include <stdint.h>

int embedding_bag(int64_t bags, int64_t k, int64_t words, int64_t d, const int32_t (*restrict word)[k],
                  const float (*restrict table)[d], float (*restrict y)[d])
{
    for (int64_t b = 0; b < bags; b++) {
        for (int64_t c = 0; c < d; c++) y[b][c] = 0;
        for (int64_t t = 0; t < k; t++)
            for (int64_t c = 0; c < d; c++) y[b][c] += table[word[b][t]][c];
    }
    return 0;
}
