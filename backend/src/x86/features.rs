//! The extensions of x86-64 that the tables can ask for, and the levels made of them.

use iced_x86::CpuidFeature;

/// One that has all of another sorts after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    #[cfg(test)]
    pub const ALL: Features = Features(u16::MAX);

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
    pub fn of_host() -> Option<Features> {
        let is_present =
            |features: &Features| features.extensions().all(|extension| (extension.is_on_host)());
        let present = EXTENSIONS.iter().map(|extension| extension.part_of).filter(is_present);
        cfg!(target_arch = "x86_64").then(|| present.fold(Features::SSE2, Features::with))
    }

    /// The least that includes an extension, or `None` if no target has it.
    pub fn including(name: CpuidFeature) -> Option<Features> {
        use CpuidFeature::{CMOV, INTEL186, INTEL286, INTEL386, INTEL486, INTEL8086, SSE, SSE2, X64};
        if [INTEL8086, INTEL186, INTEL286, INTEL386, INTEL486, X64, CMOV, SSE, SSE2].contains(&name) {
            return Some(Features::SSE2);
        }
        EXTENSIONS.iter().find(|extension| extension.name == name).map(|extension| extension.part_of)
    }

    /// The bits of a word that must all be set before code with these features may run.
    pub(super) fn required_bits(self, word: Word) -> u32 {
        let listed = self.extensions().map(|extension| (extension.word, 1 << extension.bit));
        let enabled = ENABLED.iter().filter(|&&(features, ..)| self.has(features));
        let all = listed.chain(enabled.map(|&(_, word, bits)| (word, bits)));
        all.filter(|&(place, _)| place == word).fold(0, |all, (_, bits)| all | bits)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        std::iter::once("sse2").chain(self.extensions().map(|extension| extension.spelling))
    }

    fn extensions(self) -> impl Iterator<Item = &'static Extension> {
        EXTENSIONS.iter().filter(move |extension| self.has(extension.part_of))
    }
}

/// A register in which the processor says what it has: an output of `cpuid` for some leaf, or XCR0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Leaf1Ecx,
    Leaf7Ebx,
    Leaf7Ecx,
    /// Of leaf 0x8000_0001, which every 64-bit processor has.
    ExtendedEcx,
    Xcr0,
}

impl Word {
    pub const ALL: [Word; 5] =
        [Word::Leaf1Ecx, Word::Leaf7Ebx, Word::Leaf7Ecx, Word::ExtendedEcx, Word::Xcr0];
}

struct Extension {
    part_of: Features,
    name: CpuidFeature,
    spelling: &'static str,
    word: Word,
    bit: u32,
    is_on_host: fn() -> bool,
}

macro_rules! extensions {
    ($($part_of:ident $name:ident $rust_name:tt $word:ident $bit:literal;)*) => {
        &[$(Extension {
            part_of: Features::$part_of,
            name: CpuidFeature::$name,
            spelling: $rust_name,
            word: Word::$word,
            bit: $bit,
            #[cfg(target_arch = "x86_64")]
            is_on_host: || std::arch::is_x86_feature_detected!($rust_name),
            #[cfg(not(target_arch = "x86_64"))]
            is_on_host: || false,
        }),*]
    };
}

/// An instruction beyond SSE2 has an encoding only through a row here, so none escapes the test on entry.
static EXTENSIONS: &[Extension] = extensions! {
    SSE4      SSE3             "sse3"            Leaf1Ecx     0;
    SSE4      SSSE3            "ssse3"           Leaf1Ecx     9;
    SSE4      SSE4_1           "sse4.1"          Leaf1Ecx    19;
    SSE4      SSE4_2           "sse4.2"          Leaf1Ecx    20;
    SSE4      POPCNT           "popcnt"          Leaf1Ecx    23;
    AVX2      FMA              "fma"             Leaf1Ecx    12;
    AVX2      AVX              "avx"             Leaf1Ecx    28;
    AVX2      F16C             "f16c"            Leaf1Ecx    29;
    AVX2      BMI1             "bmi1"            Leaf7Ebx     3;
    AVX2      AVX2             "avx2"            Leaf7Ebx     5;
    AVX2      BMI2             "bmi2"            Leaf7Ebx     8;
    AVX2      LZCNT            "lzcnt"           ExtendedEcx  5;
    AVX512    AVX512F          "avx512f"         Leaf7Ebx    16;
    AVX512    AVX512DQ         "avx512dq"        Leaf7Ebx    17;
    AVX512    AVX512CD         "avx512cd"        Leaf7Ebx    28;
    AVX512    AVX512BW         "avx512bw"        Leaf7Ebx    30;
    AVX512    AVX512VL         "avx512vl"        Leaf7Ebx    31;
    VBMI      AVX512_VBMI      "avx512vbmi"      Leaf7Ecx     1;
    VBMI2     AVX512_VBMI2     "avx512vbmi2"     Leaf7Ecx     6;
    GFNI      GFNI             "gfni"            Leaf7Ecx     8;
    VNNI      AVX512_VNNI      "avx512vnni"      Leaf7Ecx    11;
    BITALG    AVX512_BITALG    "avx512bitalg"    Leaf7Ecx    12;
    VPOPCNTDQ AVX512_VPOPCNTDQ "avx512vpopcntdq" Leaf7Ecx    14;
};

/// In [`Word::Leaf1Ecx`]: the operating system has set XCR0. Without it, reading XCR0 is a fault.
pub(super) const OSXSAVE: u32 = 1 << 27;

/// Wider registers can be used only if the operating system saves them: for AVX the low and high halves
/// of `ymm`, and for AVX-512 also the masks, the high halves of `zmm`, and the upper sixteen registers.
const ENABLED: [(Features, Word, u32); 3] = [
    (Features::AVX2, Word::Leaf1Ecx, OSXSAVE),
    (Features::AVX2, Word::Xcr0, 0b0000_0110),
    (Features::AVX512, Word::Xcr0, 0b1110_0000),
];
