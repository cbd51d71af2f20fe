// Written by tools/fit/hyperbolic.py: change that, and run tools/fit/main.py.

/// (sinh(r) - r) / r^3. Off by 2^-34.3 at most.
const SINH_F32: [f32; 3] = [
    0x1.555556p-3, 0x1.110fcp-7, 0x1.a2dd4ap-13,
];

/// (sinh(r) - r) / r^3. Off by 2^-61.7 at most.
const SINH_F64: [f64; 5] = [
    0x1.5555555555559p-3, 0x1.111111110f62ap-7, 0x1.a01a01b020467p-13, 0x1.71ddf7b021afcp-19,
    0x1.af5ff27e2dc98p-26,
];

/// (cosh(r) - 1) / r^2. Off by 2^-33.2 at most.
const COSH_F32: [f32; 3] = [
    0x1p-1, 0x1.5554e6p-5, 0x1.6d4f44p-10,
];

/// (cosh(r) - 1) / r^2. Off by 2^-58.0 at most.
const COSH_F64: [f64; 5] = [
    0x1.000000000000cp-1, 0x1.555555554fd67p-5, 0x1.6c16c1863dfc1p-10, 0x1.a019950084144p-16,
    0x1.28b1bc904ad4fp-22,
];

/// (tanh(r) - r) / r^3. Off by 2^-32.5 at most.
const TANH_F32: [f32; 3] = [
    -0x1.55554ep-2, 0x1.110592p-3, -0x1.afd65ep-5,
];

/// (tanh(r) - r) / r^3. Off by 2^-57.7 at most.
const TANH_F64: [f64; 6] = [
    -0x1.55555555554bap-2, 0x1.11111110e0018p-3, -0x1.ba1ba1150d023p-5, 0x1.664ec8cb72874p-6,
    -0x1.223c2ba0eeec2p-7, 0x1.c3758a7cc8aep-9,
];
