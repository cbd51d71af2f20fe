// Written by tools/fit/trig.py: change that, and run tools/fit/main.py.

/// (sin(r) - r) / r^3, up to pi/4. Off by 2^-27.9 at most.
const SIN_F32: [f32; 3] = [
    -0x1.555546p-3, 0x1.110774p-7, -0x1.9951eap-13,
];

/// (cos(r) - 1 + s/2) / r^4, up to pi/4. Off by 2^-33.0 at most.
const COS_F32: [f32; 3] = [
    0x1.55554ap-5, -0x1.6c0c28p-10, 0x1.99e80cp-16,
];

/// (sin(r) - r) / r^3, up to pi/2. Off by 2^-27.2 at most.
const SIN_WIDE_F32: [f32; 4] = [
    -0x1.55554cp-3, 0x1.110edap-7, -0x1.9f70e2p-13, 0x1.5dc754p-19,
];

/// The same, but a little low near pi/2. Off by 2^-27.2 at most.
const SIN_LOW_F32: [f32; 4] = [
    -0x1.55554cp-3, 0x1.110ed6p-7, -0x1.9f7088p-13, 0x1.5dc182p-19,
];

/// -pi^2 / 2.
const COSPI_BEND_F32: f32 = -0x1.3bd3ccp2;

/// sinpi(r) / r less the rounded pi, up to 1/4. Off by 2^-27.9 at most.
const SINPI_F32: [f32; 4] = [
    -0x1.777a5cp-24, -0x1.4abbbep2, 0x1.465facp1, -0x1.2db5c4p-1,
];

/// (cospi(r) - 1) / s less COSPI_BEND, up to 1/4. Off by 2^-33.7 at most.
const COSPI_F32: [f32; 4] = [
    -0x1.ee1686p-24, 0x1.03c1dep2, -0x1.55c62p0, 0x1.d9e894p-3,
];

/// (sin(r) - r) / r^3, up to pi/4. Off by 2^-57.9 at most.
const SIN_F64: [f64; 6] = [
    -0x1.5555555555548p-3, 0x1.111111110f731p-7, -0x1.a01a019be9524p-13, 0x1.71de35555e645p-19,
    -0x1.ae5e4bb07c6e1p-26, 0x1.5d8b637f84791p-33,
];

/// (cos(r) - 1 + s/2) / r^4, up to pi/4. Off by 2^-63.9 at most.
const COS_F64: [f64; 6] = [
    0x1.555555555554bp-5, -0x1.6c16c16c15005p-10, 0x1.a01a019c8c7ep-16, -0x1.27e4f7ef0e475p-22,
    0x1.1ee9d9c776f36p-29, -0x1.8fa5542a11e1cp-37,
];

/// (sin(r) - r) / r^3, up to pi/2. Off by 2^-61.6 at most.
const SIN_WIDE_F64: [f64; 8] = [
    -0x1.5555555555555p-3, 0x1.11111111110c8p-7, -0x1.a01a01a014d6ep-13, 0x1.71de3a52a0a14p-19,
    -0x1.ae6454d468162p-26, 0x1.6123cd02cdc3fp-33, -0x1.ae4382e5ea864p-41, 0x1.88327360038d3p-49,
];

/// The same, but a little low near pi/2. Off by 2^-61.5 at most.
const SIN_LOW_F64: [f64; 8] = [
    -0x1.5555555555558p-3, 0x1.11111111110cdp-7, -0x1.a01a01a0142d1p-13, 0x1.71de3a525dc93p-19,
    -0x1.ae6454b790fa1p-26, 0x1.6123c611a2ee3p-33, -0x1.ae41c32e91346p-41, 0x1.880478db1ec15p-49,
];

/// -pi^2 / 2.
const COSPI_BEND_F64: f64 = -0x1.3bd3cc9be45dep2;

/// sinpi(r) / r less the rounded pi, up to 1/4. Off by 2^-57.9 at most.
const SINPI_F64: [f64; 7] = [
    0x1.1a62633145c07p-53, -0x1.4abbce625be46p2, 0x1.466bc67758c4dp1, -0x1.32d2cce31c0b4p-1,
    0x1.5078300364de6p-4, -0x1.e3008fc6c2db9p-8, 0x1.e3fbea912f72fp-12,
];

/// (cospi(r) - 1) / s less COSPI_BEND, up to 1/4. Off by 2^-64.4 at most.
const COSPI_F64: [f64; 7] = [
    -0x1.315fef1e41d98p-52, 0x1.03c1f081b5aaep2, -0x1.55d3c7e3c9233p0, 0x1.e1f506835e77bp-3,
    -0x1.a6d1ec75c935dp-6, 0x1.f9cc39b278507p-10, -0x1.b26183af74b2ap-14,
];

/// In tan(r) = (r + r^3 above(s)) / (1 + s below(s)), up to pi/4. Off by 2^-31.1 at most.
const TAN_ABOVE_F32: [f32; 2] = [
    -0x1.c80522p-4, 0x1.195494p-10,
];

/// Its denominator.
const TAN_BELOW_F32: [f32; 2] = [
    -0x1.c7569ep-2, 0x1.05855ap-6,
];

/// In tan(r) = (r + r^3 above(s)) / (1 + s below(s)), up to pi/4. Off by 2^-60.8 at most.
const TAN_ABOVE_F64: [f64; 3] = [
    -0x1.11297813d9bb5p-3, 0x1.c0d969803ee5fp-9, -0x1.2b8bc9abc7b58p-16,
];

/// Its denominator.
const TAN_BELOW_F64: [f64; 4] = [
    -0x1.ddea115f4233p-2, 0x1.a473014e35baep-6, -0x1.46e293c5774a8p-12, 0x1.0b46ad338941cp-21,
];
