//! How much memory a program may use, given the limits of the process.

use std::io;

use memmap2::{MmapMut, MmapOptions};

/// Enough for a million frames of 250 bytes, and little enough to overflow in well under a second.
const MOST_STACK: usize = 256 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// The most that the heap may take, the room into which the collector copies included.
    pub heap: usize,
    pub stack: usize,
    /// Whether to collect very often, so that a pointer which the collector misses goes wrong at once.
    pub stress: bool,
}

impl Budget {
    /// The defaults for this process, changed by `DRAGOMAN_MAX_HEAP` and `DRAGOMAN_GC_STRESS`.
    pub fn from_environment() -> Result<Self, String> {
        let (memory, address_space) = (available_memory(), address_space());
        let heap = match std::env::var("DRAGOMAN_MAX_HEAP") {
            Ok(text) => parse_size(&text).map_err(|problem| format!("DRAGOMAN_MAX_HEAP: {problem}"))?,
            // The stacks, the nursery and the allocator's arenas take address space too.
            Err(_) => (memory / 2).min(address_space / 5 * 2),
        };
        let stress = std::env::var_os("DRAGOMAN_GC_STRESS").is_some_and(|value| value != "0" && !value.is_empty());
        Ok(Self { heap, stack: MOST_STACK.min(memory / 4).min(address_space / 8) & !0xffff, stress })
    }
}

/// Reads a size such as `512M` or `2G`.
pub fn parse_size(text: &str) -> Result<usize, String> {
    let (digits, unit) = text.split_at(text.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.to_ascii_uppercase().as_str() {
        "" | "B" => Some(0),
        "K" | "KB" | "KIB" => Some(10),
        "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        _ => None,
    };
    let size = digits.parse::<usize>().ok().zip(shift).and_then(|(number, shift)| number.checked_mul(1 << shift));
    size.filter(|size| (1 << 20..=1 << 44).contains(size))
        .ok_or_else(|| format!("`{text}` is not a size from 1M to 16384G, such as 512M"))
}

/// Zeroed address space, whose pages cost nothing until they are touched.
pub(crate) fn reserve(bytes: usize) -> io::Result<MmapMut> {
    MmapOptions::new().len(bytes).no_reserve_swap().map_anon()
}

/// Asks for large pages, which make a first touch far cheaper. It is only advice, so a refusal is ignored.
pub(crate) fn prefer_large_pages(memory: &MmapMut, range: std::ops::Range<usize>) {
    #[cfg(target_os = "linux")]
    let _ = memory.advise_range(memmap2::Advice::HugePage, range.start, range.len());
    #[cfg(not(target_os = "linux"))]
    let _ = (memory, range);
}

#[cfg(unix)]
fn available_memory() -> usize {
    // SAFETY: `sysconf` only reads system settings.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize * libc::sysconf(libc::_SC_PAGESIZE) as usize };
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .iter()
        .filter_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok())
        .fold(physical, usize::min)
}

#[cfg(unix)]
fn address_space() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is a valid place for the answer.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_a_unit() {
        assert_eq!((parse_size("64m"), parse_size("2GiB")), (Ok(64 << 20), Ok(2 << 30)));
        for wrong in ["", "G", "12", "1.5G", "-1M", "99999999999999G"] {
            assert!(parse_size(wrong).is_err(), "{wrong}");
        }
    }
}
