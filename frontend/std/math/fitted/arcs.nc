// Written by tools/fit/arcs.py: change that, and run tools/fit/main.py.

/// (asin(t) - t) / t^3, up to 0.5. Off by 2^-27.6 at most.
const ASIN_F32: [f32; 5] = [
    0x1.5555c8p-3, 0x1.330204p-4, 0x1.747bbep-5, 0x1.8c3ddcp-6, 0x1.595ce8p-5,
];

/// (asin(t) - t) / t^3, up to 0.5. Off by 2^-55.9 at most.
const ASIN_F64: [f64; 12] = [
    0x1.555555555539p-3, 0x1.333333336e809p-4, 0x1.6db6db427a96ap-5, 0x1.f1c72c38e4675p-6,
    0x1.6e89f4424041cp-6, 0x1.1c6be184c7e27p-6, 0x1.c6fdc471ab06cp-7, 0x1.8ec2e8e7e772bp-7,
    0x1.abd01702123d5p-8, 0x1.3ff41e8999fcap-6, -0x1.09d23aa130d1ap-6, 0x1.056d143d99c83p-5,
];

/// (atan(t) - t) / t^3, up to 0.5. Off by 2^-27.5 at most.
const ATAN_F32: [f32; 5] = [
    -0x1.555512p-2, 0x1.997b06p-3, -0x1.2249a6p-3, 0x1.9ffa42p-4, -0x1.a3d1c2p-5,
];

/// (atan(t) - t) / t^3, up to 0.5. Off by 2^-57.8 at most.
const ATAN_F64: [f64; 12] = [
    -0x1.5555555555516p-2, 0x1.999999999113cp-3, -0x1.249249215dbp-3, 0x1.c71c7090d3496p-4,
    -0x1.745cf4c8d557ep-4, 0x1.3b113d98de443p-4, -0x1.10f31d6b48994p-4, 0x1.dfe96009c708ep-5,
    -0x1.a397f918a4832p-5, 0x1.56f48db8b6ed5p-5, -0x1.c17bd810178cp-6, 0x1.4b7e6f3691e13p-7,
];

/// (atan(t) - t) / t^3, up to 1. Off by 2^-25.8 at most.
const ATAN_LOOSE_F32: [f32; 8] = [
    -0x1.5554dcp-2, 0x1.9978ecp-3, -0x1.230a98p-3, 0x1.b4df08p-4, -0x1.355228p-4, 0x1.61f332p-5,
    -0x1.0c1f1ep-6, 0x1.7eb884p-9,
];

/// (atan(t) - t) / t^3, up to 0.5. Off by 2^-53.5 at most.
const ATAN_LOOSE_F64: [f64; 11] = [
    -0x1.555555555513bp-2, 0x1.9999999921299p-3, -0x1.249248fe156a5p-3, 0x1.c71c65795bb6fp-4,
    -0x1.745bf184d6c71p-4, 0x1.3b025b7c3ee89p-4, -0x1.1063d907765ddp-4, 0x1.d8bf5198de454p-5,
    -0x1.855f2214a89dbp-5, 0x1.063be9fee9e22p-5, -0x1.9420c9740dfb6p-7,
];

/// pi/4 in two parts. Three times the first is exact.
const EIGHTH_F32: [f32; 2] = [
    0x1.921fb8p-1, -0x1.5dde98p-24,
];

/// pi/4 in two parts. Three times the first is exact.
const EIGHTH_F64: [f64; 2] = [
    0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55,
];
