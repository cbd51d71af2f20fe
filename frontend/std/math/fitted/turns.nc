// Written by tools/fit/turns.py: change that, and run tools/fit/main.py.

/// Up to here, the number of quarter turns times a short part of pi/2 is exact.
const NEAR_LIMIT_F32: f32 = 0x1p13;

/// pi/2 in three parts.
const QUARTER_F32: [f32; 3] = [
    0x1.921fb4p0, 0x1.4442dp-24, 0x1.846988p-48,
];

/// pi/2, with a short second part.
const QUARTER_MIXED_F32: [f32; 3] = [
    0x1.921fb4p0, 0x1.444p-24, 0x1.68c234p-39,
];

/// pi/2, with three short parts.
const QUARTER_SHORT_F32: [f32; 4] = [
    0x1.92p0, 0x1.fb4p-12, 0x1.444p-24, 0x1.68c234p-39,
];

/// 2/pi times a power of two, modulo 2, in four parts: a row for every 8 exponents.
const WINDOWS_F32: [f32; 64] = [
    0x1p-23, -0x1.7419fp-25, -0x1.236378p-48, 0x1.529fc2p-75, 0x1.46p-16, -0x1.9f248p-29, 0x1.391054p-49,
    0x1.4fe13ap-74, 0x1.45f4p-8, -0x1.f246c8p-25, 0x1.1054a8p-49, -0x1.ec5418p-78, -0x1.7419f4p-1,
    0x1.b9391p-25, 0x1.529fc2p-51, 0x1.d5f47ep-77, -0x1.9f248p-5, 0x1.391058p-25, -0x1.ac07b2p-48,
    0x1.5f47d4p-73, -0x1.f246c8p-1, 0x1.1054a8p-25, -0x1.ec5418p-54, 0x1.f534dep-79, 0x1.b9391p-1,
    0x1.529fcp-27, 0x1.3abe9p-50, -0x1.596448p-76, 0x1.391054p-1, 0x1.4fe14p-26, -0x1.505c16p-48,
    0x1.a6ee06p-74, 0x1.1054a8p-1, -0x1.ec54p-30, -0x1.70565ap-50, 0x1.dc0db6p-75, 0x1.529fcp-3,
    0x1.3abe9p-26, -0x1.596448p-52, 0x1.b6c52cp-80, 0x1.4fe138p-2, 0x1.5f47d8p-25, -0x1.96447ep-48,
    -0x1.24eb54p-74, -0x1.ec54p-6, -0x1.70566p-26, 0x1.bb81b6p-48, 0x1.8a5664p-73, 0x1.3abe9p-2,
    -0x1.59644p-28, -0x1.f924ecp-50, 0x1.5993c4p-75, 0x1.5f47d4p-1, 0x1.a6eep-26, 0x1.b6c52cp-48,
    -0x1.9b0ef2p-73, -0x1.705658p-2, -0x1.11f92p-26, -0x1.3ad4cep-48, 0x1.e21c82p-74, -0x1.59644p-4,
    -0x1.f924fp-26, 0x1.2b3278p-48, 0x1.0e4108p-73,
];

/// Up to here, the number of quarter turns times a short part of pi/2 is exact.
const NEAR_LIMIT_F64: f64 = 0x1p22;

/// pi/2 in three parts.
const QUARTER_F64: [f64; 3] = [
    0x1.921fb54442d18p0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e08p-107,
];

/// pi/2, with a short second part.
const QUARTER_MIXED_F64: [f64; 3] = [
    0x1.921fb54442d18p0, 0x1.1a62633p-54, 0x1.45c06e0e68948p-86,
];

/// pi/2, with three short parts.
const QUARTER_SHORT_F64: [f64; 4] = [
    0x1.921fb544p0, 0x1.0b4611a4p-34, 0x1.13198a2cp-65, 0x1.01b839a252049p-96,
];

/// 2/pi times a power of two, modulo 2, in four parts: a row for every 32 exponents.
const WINDOWS_F64: [f64; 128] = [
    0x1p-52, -0x1.7419f246c6efcp-54, 0x1.4a7f09d5f47d5p-106, -0x1.6447e493ad4cep-161, 0x1.45f306dcp-21,
    0x1.391054a7f09d4p-54, 0x1.f47d4d377036ep-106, -0x1.d6a66c3bc6fbep-160, -0x1.9f246c6efab58p-2,
    -0x1.ec541705659p-59, -0x1.1f924eb53361ep-107, 0x1.c820ff28b1d5fp-163, 0x1.054a7f09d5f48p-2,
    -0x1.596447e493aep-57, 0x1.664f10e4107f9p-106, 0x1.163abdebbc562p-160, 0x1.d5f47d4d37704p-2,
    -0x1.24eb53361de38p-55, 0x1.07f9458eaf7afp-110, -0x1.d4f246dc8e2dfp-167, -0x1.6447e493ad4cep-1,
    0x1.e21c820ff28bp-55, 0x1.d5ef5de2b0db9p-107, 0x1.1b8e909374b8p-162, 0x1.4acc9e21c821p-3,
    -0x1.ae9c5421444p-60, 0x1.586dc91b8e909p-106, 0x1.ba5c00c925dd4p-161, 0x1.c820ff28b1d6p-3,
    -0x1.0a21d4f246dc8p-55, -0x1.c5bdb22d1ff9bp-108, -0x1.b4457d8b9b78cp-162, -0x1.d38a84288753cp-1,
    -0x1.236e4716f6c8cp-54, 0x1.700324977504fp-107, -0x1.cdbc603c429c7p-161, -0x1.0ea79236e4718p-2,
    0x1.09374b801924cp-54, -0x1.15f62e6de301ep-108, -0x1.0a71a76b2c609p-163, 0x1.1b8e909374b8p-2,
    0x1.924bba827464p-58, 0x1.0e7f0ef58e589p-107, 0x1.34e7dd1046beap-161, 0x1.ba5c00c925dd4p-1,
    0x1.3a32439fc3bep-57, -0x1.38d3b5963045ep-106, 0x1.1afa975da2427p-163, 0x1.25dd413a3243ap-1,
    -0x1.e214e34ed66p-60, 0x1.cfba208d7d4bbp-106, -0x1.2edec598e3f65p-162, -0x1.cdbc603c429c6p-1,
    -0x1.3b5963045df74p-54, 0x1.7d4baed1213a6p-106, 0x1.c7026b45f7e41p-160, -0x1.0a71a76b2c608p-3,
    -0x1.77dca0ad144cp-56, 0x1.213a671c09ad1p-106, 0x1.f7e413991d63ap-160, 0x1.34e7dd1046beap-1,
    0x1.75da24274ce38p-55, 0x1.35a2fbf209cc9p-111, -0x1.4e33e566305b2p-167, 0x1.1afa975da2428p-3,
    -0x1.6638fd94ba08p-56, -0x1.bec66e29c67cbp-108, 0x1.9cfa4e422fc5ep-163, -0x1.2edec598e3f64p-2,
    -0x1.2e8206fb19b8cp-54, 0x1.8e60d4ce7d272p-106, 0x1.17e2ef7e4a0ecp-162, -0x1.c7eca5d040df8p-3,
    0x1.cc8eb1cc1a9ap-55, -0x1.82d8dee81d108p-106, -0x1.b5f13801da001p-162, -0x1.037d8cdc538cp-5,
    -0x1.f2b3182d8dee8p-54, -0x1.d1081b5f13802p-110, 0x1.2fffbc0b301fep-165, -0x1.c538cf9598c16p-1,
    -0x1.8dee81d1081b4p-54, -0x1.f13801da00088p-106, 0x1.6603fbcbc462dp-162, -0x1.98c16c6f740e8p-1,
    -0x1.081b5f13801dcp-54, 0x1.fff7816603fbdp-106, -0x1.0ee74a5f592e1p-160, 0x1.17e2ef7e4a0ecp-2,
    0x1.ff897ffde05ap-56, -0x1.fc04343b9d298p-106, 0x1.4da3eda6cfd9ep-161, -0x1.b5f13801dap-2,
    -0x1.0fd33f8086878p-55, 0x1.8b5a0a6d1f6d3p-108, 0x1.9fb3c9f2c26ddp-162, -0x1.da00087e99fcp-2,
    -0x1.0d0ee74a5f59p-56, -0x1.704964c0986c2p-107, 0x1.6136e9e8c7ecdp-161, 0x1.6603fbcbc462cp-2,
    0x1.6829b47db4dap-54, -0x1.30d834f648b0cp-108, 0x1.8fd9a797fa8b6p-162, 0x1.e2316b414da3ep-1,
    0x1.b4d9fb3c9f2c4p-54, -0x1.922c2e7026587p-106, 0x1.fea2d7527bac8p-160, 0x1.4da3eda6cfd9ep-1,
    0x1.3e584dba7a32p-55, -0x1.32c3402ba515bp-109, -0x1.14e050683a131p-166, -0x1.30261b069ec92p-1,
    0x1.3d18fd9a797fcp-54, -0x1.74a2b6114e05p-106, -0x1.a0e84c2f8c608p-160, 0x1.6136e9e8c7ecep-1,
    -0x1.8680574a2b61p-54, -0x1.4e050683a130cp-106, 0x1.ce7de294a4baap-162, 0x1.8fd9a797fa8b4p-2,
    0x1.d49eeb1faf97cp-54, 0x1.7b3d0739f78a5p-108, 0x1.497535fdafd89p-163, -0x1.5d28ad84538p-8,
    -0x1.41a0e84c2f8cp-56, -0x1.821d6b5b4565p-106, -0x1.2813b81ca8bdfp-162,
];
