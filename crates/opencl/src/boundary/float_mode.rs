//! A host may round another way, flush subnormals or trap on overflow. The compiler must fold constants as if it did
//! not, and the host must find its mode and its status flags as it left them.

/// Threads that `work` starts inherit the default mode too.
pub fn in_default_mode<T>(work: impl FnOnce() -> T) -> T {
    /// The call keeps the arithmetic between the two changes.
    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let hosts = State::read();
    hosts.change_to(State { controls: State::DEFAULT_CONTROLS, ..hosts });
    let outcome = apart(work);
    State::read().change_to(hosts);
    outcome
}

#[derive(Clone, Copy, PartialEq)]
struct State {
    controls: u64,
    flags: u64,
}

impl State {
    /// Writing is far slower than reading.
    fn change_to(self, new: State) {
        if self != new {
            new.write();
        }
    }
}

#[cfg(target_arch = "x86_64")]
impl State {
    const DEFAULT_CONTROLS: u64 = 0x1f80;
    const FLAGS: u32 = 0x3f;

    fn read() -> State {
        let mut bits = 0u32;
        // SAFETY: it writes only `bits`.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack)) };
        State { controls: (bits & !State::FLAGS).into(), flags: (bits & State::FLAGS).into() }
    }

    fn write(self) {
        let bits = (self.controls | self.flags) as u32;
        // SAFETY: the mode is the one that Rust assumes, or the host's own on the way back to it.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
impl State {
    const DEFAULT_CONTROLS: u64 = 0;

    fn read() -> State {
        let (controls, flags);
        // SAFETY: it only reads two registers.
        unsafe { std::arch::asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) controls, out(reg) flags, options(nostack)) };
        State { controls, flags }
    }

    fn write(self) {
        let State { controls, flags } = self;
        // SAFETY: the mode is the one that Rust assumes, or the host's own on the way back to it.
        unsafe { std::arch::asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) controls, in(reg) flags, options(nostack)) };
    }
}

/// Elsewhere the host's mode stays in force.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
impl State {
    const DEFAULT_CONTROLS: u64 = 0;

    fn read() -> State {
        State { controls: 0, flags: 0 }
    }

    fn write(self) {}
}
