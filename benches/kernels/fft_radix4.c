#define TRANSFORM fft_radix4
#include "fft64.h"
