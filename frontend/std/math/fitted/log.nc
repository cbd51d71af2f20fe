// Written by tools/fit/log.py: change that, and run tools/fit/main.py.

/// 2 log(e) and log(2), each in two words. The third word times an exponent is exact.
const LOG_PARTS_F32: [f32; 4] = [
    0x1p1, 0x0p0, 0x1.62e4p-1, 0x1.7f7d1cp-20,
];

/// 2 log(e) (atanh(s) - s) / s^3, in s^2. Off by 2^-28.4 at most.
const LOG_SERIES_F32: [f32; 3] = [
    0x1.5555b4p-1, 0x1.992aa8p-2, 0x1.36ecbcp-2,
];

/// 2 log2(e) and log2(2), each in two words. The third word times an exponent is exact.
const LOG2_PARTS_F32: [f32; 4] = [
    0x1.715476p1, 0x1.4ae0cp-25, 0x1p0, 0x0p0,
];

/// 2 log2(e) (atanh(s) - s) / s^3, in s^2. Off by 2^-30.2 at most.
const LOG2_SERIES_F32: [f32; 3] = [
    0x1.ec70d2p-1, 0x1.274cap-1, 0x1.b93ea2p-2,
];

/// 2 log10(e) and log10(2), each in two words. The third word times an exponent is exact.
const LOG10_PARTS_F32: [f32; 4] = [
    0x1.bcb7b2p-1, -0x1.5b235ep-26, 0x1.3442p-2, -0x1.95ec1p-19,
];

/// 2 log10(e) (atanh(s) - s) / s^3, in s^2. Off by 2^-30.2 at most.
const LOG10_SERIES_F32: [f32; 3] = [
    0x1.287a96p-2, 0x1.639328p-3, 0x1.09ad8p-3,
];

/// 2 log(e) and log(2), each in two words. The third word times an exponent is exact.
const LOG_PARTS_F64: [f64; 4] = [
    0x1p1, 0x0p0, 0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45,
];

/// 2 log(e) (atanh(s) - s) / s^3, in s^2. Off by 2^-55.9 at most.
const LOG_SERIES_F64: [f64; 7] = [
    0x1.5555555555776p-1, 0x1.99999998f0b71p-2, 0x1.249249b22a277p-2, 0x1.c71c015f8bec6p-3,
    0x1.7474e377d0927p-3, 0x1.3852c8e719124p-3, 0x1.3abe910c223d2p-3,
];

/// 2 log2(e) and log2(2), each in two words. The third word times an exponent is exact.
const LOG2_PARTS_F64: [f64; 4] = [
    0x1.71547652b82fep1, 0x1.777d0ffda0d24p-55, 0x1p0, 0x0p0,
];

/// 2 log2(e) (atanh(s) - s) / s^3, in s^2. Off by 2^-59.5 at most.
const LOG2_SERIES_F64: [f64; 7] = [
    0x1.ec709dc3a0455p-1, 0x1.2776c50ee73dcp-1, 0x1.a61762d1f6a59p-2, 0x1.484afcfa3e40fp-2,
    0x1.0ca11db5a299fp-2, 0x1.c479dd4ef730cp-3, 0x1.b52836a2d034p-3,
];

/// 2 log10(e) and log10(2), each in two words. The third word times an exponent is exact.
const LOG10_PARTS_F64: [f64; 4] = [
    0x1.bcb7b1526e50ep-1, 0x1.95355baaafad3p-56, 0x1.34413509f78p-2, 0x1.fef311f12b358p-46,
];

/// 2 log10(e) (atanh(s) - s) / s^3, in s^2. Off by 2^-59.5 at most.
const LOG10_SERIES_F64: [f64; 7] = [
    0x1.287a7636f4394p-2, 0x1.63c627750e9eap-3, 0x1.fc3fa6483a16p-4, 0x1.8b4dd752377a7p-4,
    0x1.4376498656056p-4, 0x1.106a677af04f1p-4, 0x1.07374d72dfdbdp-4,
];
