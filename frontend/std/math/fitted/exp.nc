// Written by tools/fit/exp.py: change that, and run tools/fit/main.py.

/// log(2) in two parts, and again with a first part whose multiples are exact.
const LN2_F32: [f32; 4] = [
    0x1.62e43p-1, -0x1.05c61p-29, 0x1.62e4p-1, 0x1.7f7d1cp-20,
];

/// 2^(j/8).
const EIGHTHS_F32: [f32; 8] = [
    0x1p0, 0x1.172b84p0, 0x1.306fep0, 0x1.4bfdaep0, 0x1.6a09e6p0, 0x1.8ace54p0, 0x1.ae89fap0, 0x1.d5818ep0,
];

/// What each of those lacks, relative to itself.
const EIGHTHS_ERROR_F32: [f32; 8] = [
    0x0p0, -0x1.9c0c22p-27, 0x1.125002p-25, -0x1.0a355p-25, 0x1.26055cp-26, 0x1.67a1cap-28, -0x1.f9c304p-27,
    -0x1.a5217cp-28,
];

/// (exp(r) - 1) / r, for steps of 2^(1/8). Off by 2^-32.5 at most.
const EXP_F32: [f32; 4] = [
    0x1p0, 0x1p-1, 0x1.555c7cp-3, 0x1.555aa2p-5,
];

/// (exp(r) - 1) / r, for steps of 2^(1/1). Off by 2^-26.1 at most.
const EXP_WIDE_F32: [f32; 6] = [
    0x1p0, 0x1.fffffep-2, 0x1.5554b2p-3, 0x1.555702p-5, 0x1.1226bp-7, 0x1.6b8b9cp-10,
];

/// (exp2(r) - 1) / r, for steps of 2^(1/8). Off by 2^-32.2 at most.
const EXP2_F32: [f32; 4] = [
    0x1.62e43p-1, 0x1.ebfbep-3, 0x1.c6b8cap-5, 0x1.3b2f4cp-7,
];

/// (exp2(r) - 1) / r, for steps of 2^(1/1). Off by 2^-26.2 at most.
const EXP2_WIDE_F32: [f32; 6] = [
    0x1.62e43p-1, 0x1.ebfbdep-3, 0x1.c6afa4p-5, 0x1.3b2c32p-7, 0x1.5ef1aap-10, 0x1.42a3bep-13,
];

/// (exp(r) - 1 - r) / r^2, for steps of 2^(1/8). Off by 2^-27.5 at most.
const EXPM1_F32: [f32; 3] = [
    0x1p-1, 0x1.555c26p-3, 0x1.555aa4p-5,
];

/// log(2) in two parts, and again with a first part whose multiples are exact.
const LN2_F64: [f64; 4] = [
    0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56, 0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45,
];

/// 2^(j/8).
const EIGHTHS_F64: [f64; 8] = [
    0x1p0, 0x1.172b83c7d517bp0, 0x1.306fe0a31b715p0, 0x1.4bfdad5362a27p0, 0x1.6a09e667f3bcdp0,
    0x1.8ace5422aa0dbp0, 0x1.ae89f995ad3adp0, 0x1.d5818dcfba487p0,
];

/// What each of those lacks, relative to itself.
const EIGHTHS_ERROR_F64: [f64; 8] = [
    0x0p0, -0x1.01b15eaa59348p-55, 0x1.34d754db0abb6p-55, 0x1.690cebb7aafbp-56, -0x1.3b3efbf5e2228p-54,
    0x1.db72fc1f0eab4p-55, 0x1.c1a7792cb3387p-55, 0x1.4a385a63d07a7p-56,
];

/// (exp(r) - 1) / r, for steps of 2^(1/8). Off by 2^-58.3 at most.
const EXP_F64: [f64; 7] = [
    0x1p0, 0x1.0000000000112p-1, 0x1.555555555561bp-3, 0x1.55555547dd737p-5, 0x1.1111110904387p-7,
    0x1.6c1cc739e92a6p-10, 0x1.a02022fde3ac4p-13,
];

/// (exp(r) - 1) / r, for steps of 2^(1/1). Off by 2^-55.6 at most.
const EXP_WIDE_F64: [f64; 11] = [
    0x1p0, 0x1.0000000000005p-1, 0x1.5555555555549p-3, 0x1.55555555521c8p-5, 0x1.1111111116105p-7,
    0x1.6c16c17f0187ap-10, 0x1.a01a0181a3d7ap-13, 0x1.a019a70cae9aap-16, 0x1.71de70afa9ffbp-19,
    0x1.28a243626a5cap-22, 0x1.ae8b8b08150f2p-26,
];

/// (exp2(r) - 1) / r, for steps of 2^(1/8). Off by 2^-58.2 at most.
const EXP2_F64: [f64; 7] = [
    0x1.62e42fefa39efp-1, 0x1.ebfbdff82c789p-3, 0x1.c6b08d704b085p-5, 0x1.3b2ab6ef6d1dfp-7,
    0x1.5d87fe4604bafp-10, 0x1.430e61da88322p-13, 0x1.ffdc493ebd14ep-17,
];

/// (exp2(r) - 1) / r, for steps of 2^(1/1). Off by 2^-54.7 at most.
const EXP2_WIDE_F64: [f64; 11] = [
    0x1.62e42fefa39efp-1, 0x1.ebfbdff82c58ep-3, 0x1.c6b08d704a20ep-5, 0x1.3b2ab6fba3f75p-7,
    0x1.5d87fe7872d9bp-10, 0x1.4309130238a8cp-13, 0x1.ffcbfd1ee765fp-17, 0x1.62bfe6eb58012p-20,
    0x1.b523e0c07cebfp-24, 0x1.e5e6990276449p-28, 0x1.eb0236ad163bp-32,
];

/// (exp(r) - 1 - r) / r^2, for steps of 2^(1/8). Off by 2^-61.5 at most.
const EXPM1_F64: [f64; 7] = [
    0x1p-1, 0x1.55555555555cfp-3, 0x1.55555555555bep-5, 0x1.1111110b1507bp-7, 0x1.6c16c164c39p-10,
    0x1.a01f5c0e094c6p-13, 0x1.a01f2780f0836p-16,
];

/// (exp2(r) - 1) / r, in fewer terms. Off by 2^-25.2 at most.
const EXP2_SHORT: [f32; 3] = [
    0x1.62e43p-1, 0x1.ec0c3cp-3, 0x1.c6ba8p-5,
];

/// (6 exp(r) - 6 - r^3) / r. Off by 2^-25.2 at most.
const EXP_MONIC: [f32; 2] = [
    0x1.8p2, 0x1.800cdep1,
];

/// 2^(j/8) / 6.
const EIGHTHS_OVER_6: [f32; 8] = [
    0x1.555556p-3, 0x1.743a06p-3, 0x1.95ea8p-3, 0x1.baa792p-3, 0x1.e2b7dep-3, 0x1.073438p-2, 0x1.1f06a6p-2,
    0x1.39010ap-2,
];
