// Written by tools/fit/pow.py: change that, and run tools/fit/main.py.

/// In two words.
const TWO_THIRDS: [f64; 2] = [
    0x1.5555555555555p-1, 0x1.5555555555555p-55,
];

/// 2 (atanh(s) - s - s^3 / 3) / s^5, in s^2. Off by 2^-66.3 at most.
const POW_LOG_LOOSE: [f64; 7] = [
    0x1.9999999999b3p-2, 0x1.2492492457d52p-2, 0x1.c71c722d68b06p-3, 0x1.745ce9e22ff13p-3,
    0x1.3b1eec4f4b989p-3, 0x1.0f7fe2496b729p-3, 0x1.0e42f90d2872fp-3,
];

/// (2^r - 1) / r, for r from -1/2 to 1/2. Off by 2^-23.4 at most.
const POW_EXP2_LOOSE: [f64; 5] = [
    0x1.62e4291e78c85p-1, 0x1.ebf9bbaebcf65p-3, 0x1.c6b7555daaa0bp-5, 0x1.3cea7b6b0c966p-7,
    0x1.5bb904e25d6e3p-10,
];

/// 2 (atanh(s) - s - s^3 / 3) / s^5, in s^2. Off by 2^-73.5 at most.
const POW_LOG_TIGHT: [f64; 8] = [
    0x1.9999999999996p-2, 0x1.2492492492f51p-2, 0x1.c71c71c5968ffp-3, 0x1.745d18295632cp-3,
    0x1.3b1364c966084p-3, 0x1.11206f28f22e8p-3, 0x1.de3d7181d6096p-4, 0x1.eac5b5905ee49p-4,
];

/// (2^r - 1) / r, for r from -1/2 to 1/2. Off by 2^-28.9 at most.
const POW_EXP2_TIGHT: [f64; 6] = [
    0x1.62e430af17feap-1, 0x1.ebfbdc3d113ap-3, 0x1.c6aee89e15aa1p-5, 0x1.3b2d4c920b29bp-7,
    0x1.5f3e4bc1443a3p-10, 0x1.41fbdf1a2dacbp-13,
];

/// 2 log2(e) atanh(s) / s, in s^2. Off by 2^-35.5 at most.
const POW_LOG2: [f64; 5] = [
    0x1.71547652d82d3p1, 0x1.ec709b574d3eap-1, 0x1.2778a5edba24dp-1, 0x1.a51341ac6a27fp-2,
    0x1.64c11dc68782fp-2,
];
