//! The extensions of x86-64 that the tables can ask for, and the levels made of them.

use iced_x86::CpuidFeature;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Features(u16);

impl Features {
    /// The base of x86-64.
    pub const SSE2: Features = Features(0);
    /// x86-64-v2, with SSE3, SSSE3, SSE4.1, SSE4.2 and `popcnt`.
    pub const SSE4: Features = Features(1);
    /// x86-64-v3, with AVX, AVX2, FMA, F16C, BMI1, BMI2 and `lzcnt`.
    pub const AVX2: Features = Features::SSE4.and_bit(1);
    /// x86-64-v4, with AVX-512 F, BW, CD, DQ and VL.
    pub const AVX512: Features = Features::AVX2.and_bit(2);
    pub const VBMI: Features = Features::AVX512.and_bit(3);
    pub const VBMI2: Features = Features::AVX512.and_bit(4);
    pub const VNNI: Features = Features::AVX512.and_bit(5);
    pub const VPOPCNTDQ: Features = Features::AVX512.and_bit(6);
    pub const BITALG: Features = Features::AVX512.and_bit(7);
    pub const GFNI: Features = Features::SSE4.and_bit(8);

    const fn and_bit(self, bit: u16) -> Features {
        Features(self.0 | 1 << bit)
    }

    pub const fn with(self, other: Features) -> Features {
        Features(self.0 | other.0)
    }

    pub fn has(self, other: Features) -> bool {
        self.0 & other.0 == other.0
    }

    /// What this processor has and its operating system has enabled, if it is an x86-64.
    #[cfg(target_arch = "x86_64")]
    pub fn of_host() -> Option<Features> {
        macro_rules! detected {
            ($($name:tt)*) => { $(std::arch::is_x86_feature_detected!($name))&&* };
        }
        let steps = [
            (Features::SSE2, Features::SSE4, detected!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt")),
            (Features::SSE4, Features::AVX2, detected!("avx" "avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt")),
            (
                Features::AVX2,
                Features::AVX512,
                detected!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
            ),
            (Features::AVX512, Features::VBMI, detected!("avx512vbmi")),
            (Features::AVX512, Features::VBMI2, detected!("avx512vbmi2")),
            (Features::AVX512, Features::VNNI, detected!("avx512vnni")),
            (Features::AVX512, Features::VPOPCNTDQ, detected!("avx512vpopcntdq")),
            (Features::AVX512, Features::BITALG, detected!("avx512bitalg")),
            (Features::SSE4, Features::GFNI, detected!("gfni")),
        ];
        let add = |host: Features, (base, more, present)| {
            if present && host.has(base) { host.with(more) } else { host }
        };
        Some(steps.into_iter().fold(Features::SSE2, add))
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn of_host() -> Option<Features> {
        None
    }

    /// The least that includes an extension, or `None` if no target has it.
    pub fn including(extension: CpuidFeature) -> Option<Features> {
        use CpuidFeature as F;
        Some(match extension {
            F::INTEL8086 | F::INTEL186 | F::INTEL286 | F::INTEL386 | F::INTEL486 | F::X64 => Features::SSE2,
            F::CMOV | F::SSE | F::SSE2 => Features::SSE2,
            F::SSE3 | F::SSSE3 | F::SSE4_1 | F::SSE4_2 | F::POPCNT => Features::SSE4,
            F::AVX | F::AVX2 | F::FMA | F::F16C | F::BMI1 | F::BMI2 | F::LZCNT => Features::AVX2,
            F::AVX512F | F::AVX512BW | F::AVX512CD | F::AVX512DQ | F::AVX512VL => Features::AVX512,
            F::AVX512_VBMI => Features::VBMI,
            F::AVX512_VBMI2 => Features::VBMI2,
            F::AVX512_VNNI => Features::VNNI,
            F::AVX512_VPOPCNTDQ => Features::VPOPCNTDQ,
            F::AVX512_BITALG => Features::BITALG,
            F::GFNI => Features::GFNI,
            _ => return None,
        })
    }
}
