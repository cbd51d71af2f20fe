//! The two types that the math functions come in.

use nc_dialects::Lane;

pub trait Float: Lane + Default + Send + Sync + Into<f64> {
    /// What `reference.c` is compiled with.
    const MACROS: [&str; 5];

    fn nearest(value: f64) -> Self;
}

impl Float for f32 {
    const MACROS: [&str; 5] =
        ["REAL=float", "WIDE=double", "BEYOND=0x1p128", "LEAST_NORMAL=0x1p-126", "EPSILON=0x1p-23"];

    fn nearest(value: f64) -> f32 {
        value as f32
    }
}

impl Float for f64 {
    const MACROS: [&str; 5] = [
        "REAL=double",
        "WIDE=long double",
        "BEYOND=0x1p1024L",
        "LEAST_NORMAL=0x1p-1022L",
        "EPSILON=0x1p-52L",
    ];

    fn nearest(value: f64) -> f64 {
        value
    }
}
