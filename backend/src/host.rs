//! The caches and cores of the processor that nc runs on.

use std::sync::LazyLock;

use nc_dialects::Chip;

/// What the system does not tell is as in `usual`.
pub(crate) fn chip(usual: Chip) -> Chip {
    static CACHES: LazyLock<Vec<DataCache>> = LazyLock::new(data_caches);
    let cores = std::thread::available_parallelism().map_or(usual.cores, |cores| cores.get() as u32);
    Chip { cores, ..with_caches(usual, &CACHES) }
}

/// The model, as its maker names it. On AArch64, the maker and the part by their numbers.
pub fn processor_name() -> String {
    #[cfg(target_arch = "x86_64")]
    let name = {
        let cpuid = raw_cpuid::CpuId::new();
        let known = cpuid.get_processor_brand_string().zip(cpuid.get_feature_info());
        known.map(|(brand, kind)| {
            format!("{} (family {}, model {})", brand.as_str().trim(), kind.family_id(), kind.model_id())
        })
    };
    #[cfg(not(target_arch = "x86_64"))]
    let name = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1")
        .ok()
        .map(|number| format!("AArch64 {}", number.trim()));
    name.unwrap_or_else(|| std::env::consts::ARCH.into())
}

struct DataCache {
    level: usize,
    bytes: u64,
}

/// A hypervisor may report a cache with next to no bytes, which no schedule could be fitted to.
const SMALLEST_CACHE: u64 = 8 << 10;

fn with_caches(usual: Chip, found: &[DataCache]) -> Chip {
    let size = |level| found.iter().find(|cache| cache.level == level && cache.bytes >= SMALLEST_CACHE);
    let first = size(1).map_or(usual.first_cache, |cache| cache.bytes);
    let second = size(2).map_or(usual.second_cache, |cache| cache.bytes).max(first);
    let without_third = if size(2).is_some() { second } else { usual.third_cache };
    let third = size(3).map_or(without_third, |cache| cache.bytes).max(second);
    Chip { first_cache: first, second_cache: second, third_cache: third, ..usual }
}

#[cfg(target_arch = "x86_64")]
fn data_caches() -> Vec<DataCache> {
    let all = raw_cpuid::CpuId::new().get_cache_parameters().into_iter().flatten();
    all.filter(|cache| cache.cache_type() != raw_cpuid::CacheType::Instruction)
        .map(|cache| {
            let lines = cache.associativity() * cache.physical_line_partitions() * cache.sets();
            DataCache { level: cache.level().into(), bytes: (lines * cache.coherency_line_size()) as u64 }
        })
        .collect()
}

/// Only the operating system may ask an AArch64 processor for these.
#[cfg(not(target_arch = "x86_64"))]
fn data_caches() -> Vec<DataCache> {
    listed_caches("/sys/devices/system/cpu/cpu0/cache".as_ref())
}

#[cfg(any(test, not(target_arch = "x86_64")))]
fn listed_caches(directory: &std::path::Path) -> Vec<DataCache> {
    let describe = |entry: std::fs::DirEntry| {
        let read = |name| std::fs::read_to_string(entry.path().join(name)).ok();
        read("type").filter(|kind| kind.trim() != "Instruction")?;
        let kibibytes: u32 = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
        Some(DataCache { level: read("level")?.trim().parse().ok()?, bytes: u64::from(kibibytes) << 10 })
    };
    std::fs::read_dir(directory).into_iter().flatten().flatten().filter_map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: Chip = Chip::usual(32, 256);

    fn listing(caches: &[[&str; 3]]) -> [u64; 3] {
        let directory = tempfile::tempdir().unwrap();
        for (position, cache) in caches.iter().enumerate() {
            let entry = directory.path().join(format!("index{position}"));
            std::fs::create_dir(&entry).unwrap();
            for (name, text) in ["level", "type", "size"].into_iter().zip(cache) {
                std::fs::write(entry.join(name), format!("{text}\n")).unwrap();
            }
        }
        let chip = with_caches(USUAL, &listed_caches(directory.path()));
        [chip.first_cache, chip.second_cache, chip.third_cache].map(|bytes| bytes >> 10)
    }

    #[test]
    fn caches_are_read_from_the_systems_list() {
        let caches = [
            ["1", "Instruction", "128K"],
            ["1", "Data", "64K"],
            ["2", "Unified", "1024K"],
            ["3", "Unified", "32768K"],
        ];
        assert_eq!(listing(&caches), [64, 1024, 32768]);
        assert_eq!(listing(&caches[..3]), [64, 1024, 1024]);
    }

    #[test]
    fn what_is_missing_or_absurd_is_as_usual() {
        assert_eq!(listing(&[]), [32, 256, 8192]);
        assert_eq!(listing(&[["1", "Data", "0K"], ["2", "Unified", "much"]]), [32, 256, 8192]);
    }
}
