#define TRANSFORM fft_frequency
#include "fft64.h"
