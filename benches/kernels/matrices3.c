#include <stdint.h>

enum { N = 3 };
typedef struct { float at[N][N]; } Matrix;

int matrices3(int64_t n, const Matrix *restrict a, const Matrix *restrict b, Matrix *restrict c)
{
    for (int64_t t = 0; t < n; t++) {
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < N; j++) {
                float s = a[t].at[i][0] * b[t].at[0][j];
                for (int k = 1; k < N; k++)
                    s += a[t].at[i][k] * b[t].at[k][j];
                c[t].at[i][j] = s;
            }
        }
    }
    return 0;
}
