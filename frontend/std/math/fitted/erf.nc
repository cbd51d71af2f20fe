// Written by tools/fit/erf.py: change that, and run tools/fit/main.py.

/// The width of a piece, its reciprocal, and the cap.
const ERF_LOOSE_F32_LAYOUT: [f32; 3] = [
    0x1.1p-2, 0x1.e1e1e2p1, 0x0p0,
];

/// For each power of r, its coefficient in each of 16 pieces. Off by 2^-24.1 at most.
const ERF_LOOSE_F32: [f32; 96] = [
    0x0p0, 0x1.2bd9dap-2, 0x1.1855a6p-1, 0x1.7b0058p-1, 0x1.bbef1p-1, 0x1.e11a3ep-1, 0x1.f39bc2p-1,
    0x1.fb9f6p-1, 0x1.fea422p-1, 0x1.ffa14ap-1, 0x1.ffe96ap-1, 0x1.fffb4ap-1, 0x1.ffff24p-1, 0x1.ffffdep-1,
    0x1.fffffcp-1, 0x1p0, 0x1.20dd76p0, 0x1.0d2fa4p0, 0x1.b3aafep-1, 0x1.32281ep-1, 0x1.75a91ap-2,
    0x1.8c0732p-3, 0x1.6c7e64p-4, 0x1.2351c4p-5, 0x1.94624ep-7, 0x1.e7744ap-9, 0x1.fe41cep-11,
    0x1.cfd4a6p-13, 0x1.6e2368p-15, 0x1.f5f7dap-18, 0x1.2acee4p-20, -0x1.b546b2p-23, -0x1.d3a84ep-17,
    -0x1.1dff7p-2, -0x1.cee40ep-2, -0x1.e7f096p-2, -0x1.8d04f8p-2, -0x1.06fbd6p-2, -0x1.22745ap-3,
    -0x1.0ee0fcp-4, -0x1.adc0a4p-6, -0x1.23a1cp-7, -0x1.51f73ep-9, -0x1.51d23ep-11, -0x1.1d9adep-13,
    -0x1.476abap-15, -0x1.07c7e8p-16, -0x1.700dc8p-18, -0x1.809fbep-2, -0x1.343988p-2, -0x1.fa116cp-4,
    0x1.b8d838p-5, 0x1.3953f8p-3, 0x1.4db378p-3, 0x1.efba96p-4, 0x1.1f2bd4p-4, 0x1.0ea512p-5, 0x1.a7afp-7,
    0x1.16bfd8p-8, 0x1.36a55p-10, 0x1.26b62ep-12, 0x1.ddc77p-15, 0x1.4bccbap-17, 0x1.51d44ap-14,
    -0x1.8fdf5ep-8, 0x1.0da922p-3, 0x1.7567b2p-3, 0x1.18e9ap-3, 0x1.8cb452p-5, -0x1.6f138cp-6,
    -0x1.90d5ap-5, -0x1.5bdd9cp-5, -0x1.ab0ef8p-6, -0x1.8a0112p-7, -0x1.5506d6p-8, -0x1.ae0be2p-10,
    -0x1.2d1df2p-11, 0x1.586d9p-11, 0x1.4f25a2p-11, 0x1.c5ae3p-13, 0x1.145d78p-3, 0x1.2d59ecp-4,
    -0x1.1519c4p-10, -0x1.e4d984p-5, -0x1.0e381p-4, -0x1.2ed6b8p-5, -0x1.52c622p-8, 0x1.66ca66p-7,
    0x1.97de98p-7, 0x1.088fdcp-7, 0x1.f5cbbp-9, 0x1.7680bep-10, 0x1.c66fep-12, 0x1.c8670ep-14,
    0x1.7f75cep-16, -0x1.bd899cp-9,
];

/// The width of a piece, its reciprocal, and the cap.
const ERF_TIGHT_F32_LAYOUT: [f32; 3] = [
    0x1.1p-2, 0x1.e1e1e2p1, 0x1.dcp-1,
];

/// For each power of r, its coefficient in each of 16 pieces. Off by 2^-28.0 at most.
const ERF_TIGHT_F32: [f32; 112] = [
    0x0p0, 0x1.bd9dbp-6, 0x1.0ab4cp-6, -0x1.cffa88p-5, -0x1.008782p-4, 0x1.468fa4p-7, 0x1.79bc24p-5,
    0x1.f9f5f4p-5, 0x1.15210cp-4, 0x1.1d0a4ap-4, 0x1.1f4b54p-4, 0x1.1fda52p-4, 0x1.1ff922p-4, 0x1.1ffee8p-4,
    0x1.1fffdap-4, 0x1.1ffffcp-4, 0x1.06eba8p-3, 0x1.a5f4b4p-5, -0x1.31540cp-3, -0x1.9bafc4p-2,
    0x1.75a91ap-2, 0x1.8c0732p-3, 0x1.6c7e64p-4, 0x1.2351c2p-5, 0x1.94624ep-7, 0x1.e77448p-9,
    0x1.fe41cep-11, 0x1.cfd4a6p-13, 0x1.6e2368p-15, 0x1.f5f7d8p-18, 0x1.2acee4p-20, 0x1.8739acp-24,
    0x1.6f37c6p-22, -0x1.1e0264p-2, -0x1.cee5c2p-2, -0x1.e7efa2p-2, -0x1.8d03b4p-2, -0x1.06fcdep-2,
    -0x1.22748cp-3, -0x1.0ed524p-4, -0x1.ada1d2p-6, -0x1.234c38p-7, -0x1.52f4e8p-9, -0x1.54bd3p-11,
    -0x1.261874p-13, -0x1.a61664p-16, -0x1.f08776p-18, -0x1.6bef96p-20, -0x1.812c4ap-2, -0x1.3443cap-2,
    -0x1.fa0588p-4, 0x1.b8e5e2p-5, 0x1.395442p-3, 0x1.4db33p-3, 0x1.efbap-4, 0x1.1f2c9ap-4, 0x1.0ea4d8p-5,
    0x1.a7afep-7, 0x1.16c0d8p-8, 0x1.36a816p-10, 0x1.26bba2p-12, 0x1.ddd77ap-15, 0x1.4bdd8p-17,
    0x1.ea5b4ep-17, 0x1.7934a4p-12, 0x1.10471ap-3, 0x1.77e51ep-3, 0x1.1912f2p-3, 0x1.88febap-5,
    -0x1.7163fap-6, -0x1.932a8ep-5, -0x1.6267cap-5, -0x1.b3c93p-6, -0x1.9e353ap-7, -0x1.312d24p-8,
    -0x1.f80668p-11, -0x1.eaa7a6p-13, -0x1.90a39p-13, 0x1.f2c8ecp-12, 0x1.d7c8dp-16, 0x1.c44db8p-4,
    0x1.3670f4p-4, -0x1.b205e8p-10, -0x1.e871b6p-5, -0x1.0e6ddep-4, -0x1.2e91b4p-5, -0x1.500f9ap-8,
    0x1.6606fp-7, 0x1.9838c6p-7, 0x1.085964p-7, 0x1.f51298p-9, 0x1.757c9ap-10, 0x1.c47d34p-12,
    0x1.c59f0cp-14, 0x1.7c87e2p-16, -0x1.42ab9ap-11, 0x1.5ade7ap-10, -0x1.2e3bf6p-5, -0x1.99f692p-5,
    -0x1.04b1bcp-6, 0x1.4b4264p-7, 0x1.512262p-6, 0x1.1d2f8ep-6, 0x1.2d6f04p-7, 0x1.d2246cp-8,
    0x1.4ba038p-9, -0x1.cb8b26p-8, -0x1.6718d2p-6, -0x1.b58972p-8, 0x1.e8410ap-9, -0x1.31752ap-6,
    0x1.1f1c36p-11,
];

/// The width of a piece, its reciprocal, and the cap.
const ERF_LOOSE_F64_LAYOUT: [f64; 3] = [
    0x1.98p-1, 0x1.4141414141414p0, 0x0p0,
];

/// For each power of r, its coefficient in each of 8 pieces. Off by 2^-53.9 at most.
const ERF_LOOSE_F64: [f64; 128] = [
    0x0p0, 0x1.7b00578c26037p-1, 0x1.f39bc242e43e5p-1, 0x1.ffa14948549a7p-1, 0x1.ffff2436a21dcp-1,
    0x1.ffffff6969fb8p-1, 0x1.ffffffffe202dp-1, 0x1.fffffffffffe4p-1, 0x1.20dd750429b6dp0,
    0x1.32281e2fd1a8dp-1, 0x1.6c7e64e7281cbp-4, 0x1.e77448fb66bb9p-9, 0x1.6e2367dc27f95p-15,
    0x1.34ecf8a3c124bp-23, 0x1.24caf2c32af12p-33, 0x1.3c2ccf99355b8p-45, 0x1.0f05a9dd28f51p-46,
    -0x1.e7eff01c36483p-2, -0x1.2274b868339dp-3, -0x1.23547f9e3dc36p-7, -0x1.23c436c42bb4dp-13,
    -0x1.33b80c6a4c0a2p-21, -0x1.5df69f097457ep-31, -0x1.7d21f28f34169p-43, -0x1.812746b042641p-2,
    0x1.b8e5c6238c5bep-5, 0x1.efb890e5b66cbp-4, 0x1.a7afa54f43764p-7, 0x1.26bf00867a80ap-12,
    0x1.8bd13a786ee37p-20, 0x1.10ca1ff2bc9dep-29, 0x1.351df09a8a15cp-41, 0x1.5961ff0569f64p-33,
    0x1.195fbcd6696ebp-3, -0x1.92c7dbb91ab76p-5, -0x1.9953c90fb7d39p-7, -0x1.a51fb4e5e338cp-12,
    -0x1.70a0aacbee552p-19, -0x1.37ae71e218f15p-28, -0x1.18e61240e0c83p-38, 0x1.ce2f20371abd1p-4,
    -0x1.eb0565d033b9fp-5, -0x1.4547708821ed2p-8, 0x1.085039de334cap-7, 0x1.c0825378ffb4dp-12,
    0x1.081065e7df58dp-18, 0x1.156649d9945d3p-27, 0x1.1b100c4442d56p-36, 0x1.c46875cd23109p-24,
    -0x1.5368d720eb87ap-6, 0x1.02047adc544efp-6, -0x1.95e2148e01aa1p-9, -0x1.6c3dc568dd933p-12,
    -0x1.2d90aadb75b4dp-18, -0x1.8ce3115a986cap-27, 0x1.1d9759a4c3a94p-34, -0x1.b8329f7bfd1ep-6,
    0x1.3718894a0048ap-6, -0x1.888356f05515fp-8, 0x1.98172110c4295p-13, 0x1.c1dd14375c25p-13,
    0x1.186bc694b3034p-18, 0x1.e12a4e6b38b2fp-27, -0x1.9b15f6ae9c9a2p-32, 0x1.945227095ea4dp-17,
    0x1.58257cef7a2adp-11, -0x1.03109276700a8p-10, 0x1.1eecb74997da8p-11, -0x1.94c1d87ec4502p-14,
    -0x1.ad3765cacf3aap-19, -0x1.15d4b324466fap-26, -0x1.4f3335c5bc19ap-30, 0x1.5182ba1bec686p-8,
    -0x1.f329b1522d5c6p-9, 0x1.8d0a2ceacaec2p-10, -0x1.5888a72804ca4p-12, 0x1.bf0aabab73e6fp-16,
    0x1.0f27c8cdf32bp-19, 0x1.aa53b0269d65p-27, 0x1.a5488eeb7f9efp-28, 0x1.4f5f9b6a30348p-12,
    0x1.00ff3cd723e4dp-11, -0x1.41f5986edcabep-12, 0x1.f5cf6188a4b6fp-15, 0x1.4e643ddca00e8p-23,
    -0x1.1b12882c5cb86p-20, 0x1.245726e1487efp-27, 0x1.68cf327a4cf9ap-27, -0x1.de666d21a1acep-10,
    0x1.217f8ea52297ep-11, -0x1.4d287416dbaeep-13, 0x1.d1f1677014725p-16, -0x1.2b33021707becp-18,
    0x1.c6dddaf39a6fp-22, 0x1.a20b06b53fc73p-28, -0x1.b9593e75ab1d7p-25, 0x1.08c94f79ef0bap-9,
    -0x1.346d163a6973p-13, 0x1.731b1664180edp-14, -0x1.52c9ec40b291ep-16, 0x1.4322efeb60e05p-19,
    -0x1.0b9118b2846ecp-24, -0x1.6dc7588877e3dp-24, -0x1.8927efae5a71ap-25, -0x1.58a37c1ca75b4p-9,
    -0x1.f6416e80d9bfdp-15, 0x1.78a71983f38p-21, 0x1.d2493c6c8e2ffp-19, -0x1.173e0f14d63e1p-21,
    0x1.13c516213efbbp-26, 0x1.ca2078025f4f3p-30, 0x1.d3dabe2057feep-23, 0x1.20b6abdfb8d57p-9,
    0x1.94c4545236175p-16, -0x1.746fd1a287a05p-17, 0x1.b1662c265a847p-20, -0x1.a9fc47c27ceb7p-23,
    -0x1.b7cd10bca4923p-24, 0x1.3a5e5c3674a7ep-23, 0x1.51b5e6b5c7a19p-24, -0x1.a4171ce77737cp-11,
    0x1.3c84537082001p-18, 0x1.26c189fb9d546p-19, -0x1.c98a58a90b386p-21, 0x1.9867f1cc22acep-24,
    -0x1.9b7b79fed7bbbp-28, 0x1.02835ba689c93p-32, -0x1.8a3913852848bp-22,
];

/// The width of a piece, its reciprocal, and the cap.
const ERF_TIGHT_F64_LAYOUT: [f64; 3] = [
    0x1.9p-2, 0x1.47ae147ae147bp1, 0x1.f4p-1,
];

/// For each power of r, its coefficient in each of 16 pieces. Off by 2^-55.8 at most.
const ERF_TIGHT_F64: [f64; 208] = [
    0x0p0, 0x1.d68966569a86ap-6, -0x1.9d78f08df390bp-5, -0x1.2f34e9f8f93a6p-4, -0x1.e360ed0f9890dp-9,
    0x1.21ea62feb05d2p-6, 0x1.70f63227d0a5bp-6, 0x1.7e31d7c561c1dp-6, 0x1.7fd67d764cf64p-6,
    0x1.7ffd37e813176p-6, 0x1.7fffdc7986588p-6, 0x1.7ffffeaec65a1p-6, 0x1.7ffffff6b7c9ap-6,
    0x1.7fffffffcf7fdp-6, 0x1.7fffffffff444p-6, 0x1.7ffffffffffdep-6, 0x1.06eba8214db69p-3,
    -0x1.0073b4ec8a22p-5, -0x1.8c667c9d92543p-2, 0x1.24a55399ea231p-2, 0x1.92470a61b6961p-4,
    0x1.978ae8b55ce46p-6, 0x1.30499b503956fp-8, 0x1.4ee1429bf7ccp-11, 0x1.0f9e1b4dd36dfp-14,
    0x1.44ba864670882p-18, 0x1.1e1e857adc568p-22, 0x1.7397c5a66e303p-27, 0x1.63ac6b4edc87ap-32,
    0x1.f5cc77180823ap-38, 0x1.04e15ecc7f32ap-43, 0x1.961fda15ecf6fp-50, -0x1.1493889ece6f2p-46,
    -0x1.837a59aa73456p-2, -0x1.ea4feea4e5b42p-2, -0x1.56f1bdf85e5f6p-2, -0x1.3a47801c56a34p-3,
    -0x1.8dfda7411cb9ap-5, -0x1.649642020332ep-7, -0x1.c9d7f9113d6dfp-10, -0x1.a8670aa9a6a3p-13,
    -0x1.1d67f004a09cdp-16, -0x1.1769ce66ccce1p-20, -0x1.8f2c0a19e536p-25, -0x1.a0cdf51a717d8p-30,
    -0x1.3e8c69599f151p-35, -0x1.660a61affde58p-41, -0x1.f8102f8fe3c5dp-48, -0x1.812746b029d13p-2,
    -0x1.cb7bf78e3022dp-3, 0x1.715e5953349eap-5, 0x1.54c0d66d7a849p-3, 0x1.0453f90d3c392p-3,
    0x1.c24b2053def83p-5, 0x1.fa73d7eb1d3e3p-7, 0x1.8566142165a02p-9, 0x1.a3737e2a2e316p-12,
    0x1.40ee07ac4b2c4p-15, 0x1.5fe5d47561609p-19, 0x1.161fb5395cccfp-23, 0x1.3e380dd8ec84bp-28,
    0x1.085b866650317p-33, 0x1.3fa8303addf9ep-39, 0x1.2d39b2f1bb774p-46, -0x1.130f9acbb885cp-32,
    0x1.5c0fc77619a7cp-3, 0x1.22cdbdb4db713p-3, 0x1.cf82bac1749b2p-7, -0x1.8a7c6a239e985p-5,
    -0x1.33137b26dda38p-5, -0x1.daa3005c2a29ap-7, -0x1.c812e60288bbcp-9, -0x1.24544eff44c2bp-11,
    -0x1.02488b3274dcdp-14, -0x1.405d9c74695b6p-18, -0x1.1a221c1a1d51bp-22, -0x1.638f730559f1ap-27,
    -0x1.416c80d07dc38p-32, -0x1.71de78fdfd83fp-38, -0x1.4b3e432335a42p-42, 0x1.ce2f245efd092p-4,
    0x1.4dd7b2d5a21c3p-5, -0x1.da50ae47fe01ep-5, -0x1.cf38b9a3e3b14p-5, -0x1.075c088564ce5p-7,
    0x1.a342ba1cf5329p-7, 0x1.250942c17763dp-7, 0x1.7e02d8b692ccbp-9, 0x1.2e7e763e59254p-11,
    0x1.3b124fb780d78p-14, 0x1.bfc96a91d02acp-18, 0x1.bb32de82bdafp-22, 0x1.357539e5ad5ffp-26,
    0x1.338c46c86c936p-31, 0x1.b5c60f99f0821p-37, 0x1.699901b5e3143p-39, -0x1.05c1f8d92d81ap-22,
    -0x1.9ebc1df2166a9p-5, -0x1.75578f74371a7p-6, 0x1.2c1727117962fp-6, 0x1.16f9c9ce93e22p-6,
    0x1.b4bbc4cc76256p-10, -0x1.997578d33bbdcp-9, -0x1.c52293bea7549p-10, -0x1.da497155c13dfp-12,
    -0x1.2c5967ba76b73p-14, -0x1.f1a1a219bcf88p-18, -0x1.17cd7290cb64p-21, -0x1.b35172a19f0bep-26,
    -0x1.085fd17648273p-30, -0x1.ca5264ad81d28p-34, 0x1.cb70b66ddc74p-37, -0x1.b81db2ce0cf3ep-6,
    -0x1.09978ddbd9646p-8, 0x1.353312494a1cep-6, 0x1.e06ba28ff6e5dp-8, -0x1.74c2f8f85404ep-8,
    -0x1.049388dffad8ap-8, -0x1.3903446dbb0cp-15, 0x1.58341da672f46p-11, 0x1.176cf4ecda93ap-12,
    0x1.c558636cc6094p-15, 0x1.c0c4dc019e1efp-18, 0x1.22b708b2ee592p-21, 0x1.fe69ea735bf89p-26,
    0x1.35df1de7690eep-30, 0x1.07b04c211364bp-35, -0x1.49e6530d78c91p-33, -0x1.218cf03a928fap-15,
    0x1.707494645e2cap-7, 0x1.39c8ae260d35bp-10, -0x1.8df7ef5e75e85p-8, -0x1.760c8989202b7p-10,
    0x1.9f5a2e8f2f41ap-10, 0x1.6a6d8c219e9adp-11, -0x1.48c17325c84abp-14, -0x1.d2aa1f9541e69p-14,
    -0x1.0db0f1c44828p-15, -0x1.4b4963efd3d1bp-18, -0x1.f61b91c0bc95cp-22, -0x1.10a7c1a118666p-25,
    0x1.db390dca131fp-29, 0x1.1e4cfe8145c32p-28, -0x1.7cc6c594d8738p-32, 0x1.64308fa841aefp-8,
    -0x1.89e79aa379274p-13, -0x1.fc2a750f1bf57p-9, 0x1.4676f71e89f4fp-13, 0x1.a3cb3ca0b8e59p-10,
    0x1.66c9486ea2bdep-14, -0x1.71ef21593f061p-12, -0x1.4fb930e07a22dp-14, 0x1.ab03c1e26a9b2p-16,
    0x1.ea53b6920108ep-17, 0x1.91338e5edf021p-19, 0x1.70c9c409970d1p-22, 0x1.aa4e27e73dd7p-26,
    0x1.45b185d9e4475p-30, 0x1.5225279b2e90dp-35, 0x1.19e1df9414978p-28, -0x1.a2d7b78c9e8fdp-11,
    -0x1.041414c53e929p-9, 0x1.9bca47d04c218p-12, 0x1.116b240294d52p-10, -0x1.02a62c21abbecp-12,
    -0x1.4a62686fcdc89p-12, 0x1.642a7a4ff57b7p-15, 0x1.e4040af574b5fp-15, 0x1.00b890d272378p-18,
    -0x1.38848bbf22e7cp-18, -0x1.a5dd7d4a3f0dcp-20, -0x1.1f1139480d65ep-22, 0x1.3e3ad3a029986p-25,
    -0x1.dadbf0de28c3p-24, -0x1.a4c209a09ca9bp-24, 0x1.3bb377b9c0545p-29, 0x1.b8febb2eab3e3p-11,
    0x1.5d7b989756c0dp-13, 0x1.2b306784a6cffp-11, -0x1.f99819c818bcfp-13, -0x1.90ec7c79e0446p-13,
    0x1.9114073a3a9f7p-14, 0x1.4eb9509d2cba7p-15, -0x1.ffe3e59cfd6e3p-17, -0x1.addc3f92c891bp-18,
    0x1.09d02bb902f7p-21, 0x1.250d5aa5e9ba3p-21, 0x1.daedba87cefaap-24, 0x1.8e479bedeb7p-27,
    0x1.95cd7095d6206p-31, 0x1.0bcac0ec9d882p-35, -0x1.58fb925a5322ap-25, -0x1.8abe3d239c328p-10,
    0x1.2c3d0ea76179bp-12, -0x1.111980816feep-13, -0x1.ca827389342b9p-14, 0x1.66901112d1eafp-14,
    0x1.11e915d15bc5bp-16, -0x1.6ac64c824f547p-16, -0x1.ca2c82502b3bdp-20, 0x1.a36f7056b9949p-19,
    0x1.4f29ecc54a3p-20, 0x1.d2b4faf19badbp-21, 0x1.d8692f38bc02cp-22, -0x1.05be87e1d8181p-21,
    0x1.00e76bddc2e3fp-20, 0x1.cb66a1ffdf5cp-21, 0x1.450757197a854p-26,
];
