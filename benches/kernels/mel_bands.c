#include <math.h>
#include <stdint.h>

int mel_bands(int64_t frames, int64_t bins, int64_t bands, const float (*restrict spectrum)[bins][2],
              const float (*restrict weight)[bins], float (*restrict y)[bands])
{
    for (int64_t t = 0; t < frames; t++)
        for (int64_t b = 0; b < bands; b++) {
            float power = 1e-6f;
            for (int64_t k = 0; k < bins; k++) {
                const float *z = spectrum[t][k];
                power += weight[b][k] * (z[0] * z[0] + z[1] * z[1]);
            }
            y[t][b] = logf(power);
        }
    return 0;
}
