// Written by tools/fit/roots.py: change that, and run tools/fit/main.py.

/// 1 / cbrt(m), for m from 1 to 2. Off by 2^-9.1 at most.
const INVERSE_CBRT_F32: [f32; 3] = [
    0x1.635e58p0, -0x1.eeed26p-2, 0x1.7e90a4p-4,
];

/// 1 / cbrt(m), for m from 1 to 2. Off by 2^-17.4 at most.
const INVERSE_CBRT_F64: [f64; 6] = [
    0x1.c7f373f4b58fap0, -0x1.90e77c3fe361ap0, 0x1.3e691373ec9d4p0, -0x1.321ce279ec20bp-1,
    0x1.3fa324150ea32p-3, -0x1.16d7bdf15ae98p-6,
];

/// The parabola that is 1 / cbrt(2^r) where r is -1, 0 or 1.
const INVERSE_CBRT_OF_POWER: [f64; 3] = [
    0x1p0, -0x1.dd68e9bbaedb3p-3, 0x1.b744985853524p-6,
];
