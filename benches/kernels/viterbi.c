#include <stdint.h>

int viterbi(int64_t t, int64_t n, const float (*restrict pass)[n], const float (*restrict emit)[n],
            float (*restrict score)[n], int32_t (*restrict back)[n])
{
    for (int64_t k = 0; k < t; k++)
        for (int64_t j = 0; j < n; j++) {
            float best = -1e30f;
            int32_t from = 0;
            for (int64_t i = 0; i < n; i++) {
                const float s = score[k][i] + pass[i][j];
                if (s > best) best = s, from = i;
            }
            score[k + 1][j] = best + emit[k][j];
            back[k][j] = from;
        }
    return 0;
}
