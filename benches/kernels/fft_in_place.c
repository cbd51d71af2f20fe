#define TRANSFORM fft_in_place
#include "fft64.h"
