//! What the operating system and the CPU say about themselves, and our few requests to them.

#![expect(unsafe_code, reason = "calls to the C library")]

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

/// The CPU's name for itself.
pub fn cpu_name() -> String {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::__cpuid;
        if __cpuid(0x8000_0000).eax >= 0x8000_0004 {
            let leaves = (0x8000_0002..=0x8000_0004).map(__cpuid);
            let words = leaves.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]);
            let name: Vec<u8> = words.flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0).collect();
            return String::from_utf8_lossy(&name).trim().to_owned();
        }
    }
    format!("{} CPU", std::env::consts::ARCH)
}

/// The CPU's speed in megahertz, if the system says.
pub fn clock_frequency() -> Option<u32> {
    let highest = number_in("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq").map(|kilohertz| kilohertz / 1000);
    let current = || {
        let lines = BufReader::new(File::open("/proc/cpuinfo").ok()?).lines();
        let line = lines.map_while(Result::ok).find(|line| line.starts_with("cpu MHz"))?;
        line.split([':', '.']).nth(1)?.trim().parse().ok()
    };
    highest.or_else(current)?.try_into().ok()
}

/// The bytes of physical memory, or as many of them as this process and its container may use, if the system says.
pub fn memory_size() -> Option<u64> {
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    physical_memory().into_iter().chain(limits.into_iter().filter_map(number_in)).chain(address_space_limit()).min()
}

/// What `ulimit -v` sets, as the job schedulers of clusters do.
fn address_space_limit() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    limits.lines().find_map(|line| line.strip_prefix("Max address space"))?.split_whitespace().next()?.parse().ok()
}

fn physical_memory() -> Option<u64> {
    #[cfg(unix)]
    return Some(configuration(libc::_SC_PHYS_PAGES)? * configuration(libc::_SC_PAGESIZE)?);
    #[cfg(not(unix))]
    None
}

fn number_in(path: &str) -> Option<u64> {
    std::fs::read_to_string(path).ok()?.trim().parse().ok()
}

/// The bytes in the largest cache, if the system says.
pub fn cache_size() -> Option<u64> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return configuration(libc::_SC_LEVEL3_CACHE_SIZE).or_else(|| configuration(libc::_SC_LEVEL2_CACHE_SIZE));
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    None
}

/// Writes now, after whatever the host has printed through the C library. A closed output is the host's choice.
pub(crate) fn write_to_standard_output(text: &[u8]) {
    #[cfg(target_os = "linux")]
    {
        unsafe extern "C" {
            static stdout: *mut libc::FILE;
        }
        // SAFETY: the C library keeps this stream for the life of the process, and locks it for the call.
        unsafe { libc::fflush(stdout) };
    }
    let _delay = crate::delay_forks();
    let mut output = std::io::stdout().lock();
    let _ = output.write_all(text).and_then(|()| output.flush());
}

/// Asks for huge pages, which spare a large buffer most of its page faults and TLB misses. It is only advice.
pub(crate) fn prefer_huge_pages(_pages: &memmap2::MmapMut) {
    #[cfg(target_os = "linux")]
    let _ = _pages.advise(memmap2::Advice::HugePage);
}

/// Makes any access to these pages fault, where the system can.
///
/// # Safety
/// They must be whole pages of one of our mappings, and nothing may need them.
pub(crate) unsafe fn forbid_access(_start: std::ptr::NonNull<u8>, _size: usize) {
    #[cfg(unix)]
    // SAFETY: the caller's promise is passed on.
    let _ = unsafe { libc::mprotect(_start.as_ptr().cast(), _size, libc::PROT_NONE) };
}

/// Has these called at each `fork`: before it, and after it in either process.
pub(crate) fn around_fork(_before: extern "C" fn(), _in_parent: extern "C" fn(), _in_child: extern "C" fn()) {
    #[cfg(unix)]
    // SAFETY: the handlers are safe functions, and the C library forgets them if it unloads their code.
    let _ = unsafe { libc::pthread_atfork(Some(_before), Some(_in_parent), Some(_in_child)) };
}

#[cfg(unix)]
fn configuration(name: libc::c_int) -> Option<u64> {
    // SAFETY: `sysconf` takes any name, and touches no memory of ours.
    u64::try_from(unsafe { libc::sysconf(name) }).ok().filter(|&value| value > 0)
}
