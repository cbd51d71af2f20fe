#define TRANSFORM fft_rows
#include "fft64.h"
