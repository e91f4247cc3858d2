//! Measures CPU time, and has the kernel end the process when code that cannot be interrupted uses too much.

use std::ptr;
use std::time::Duration;

use nix::sys::signal::{SigHandler, SigSet, signal};
use nix::time::ClockId;

use crate::protocol::OVERRUN_SIGNAL;

/// The CPU time that this thread has used.
pub(super) fn used() -> Duration {
    ClockId::CLOCK_THREAD_CPUTIME_ID.now().map_or(Duration::MAX, Duration::from)
}

/// Makes the signal fatal again, in case whatever started the host had ignored or blocked it.
pub(super) fn arm_hard_kill() -> nix::Result<()> {
    #[allow(unsafe_code)]
    // SAFETY: the default disposition runs none of our code.
    unsafe { signal(OVERRUN_SIGNAL, SigHandler::SigDfl) }?;
    SigSet::from(OVERRUN_SIGNAL).thread_unblock()
}

/// Kills the process if it is not dropped in time. It counts CPU time, so a busy machine does not set it off.
pub(super) struct HardKill(());

impl HardKill {
    pub(super) fn after(cpu: Duration) -> Self {
        set_profiling_timer(cpu);
        Self(())
    }
}

impl Drop for HardKill {
    fn drop(&mut self) {
        set_profiling_timer(Duration::ZERO);
    }
}

/// Zero stops the timer.
fn set_profiling_timer(cpu: Duration) {
    let timer = libc::itimerval {
        it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
        it_value: libc::timeval { tv_sec: cpu.as_secs() as _, tv_usec: cpu.subsec_micros() as _ },
    };
    #[allow(unsafe_code)]
    // SAFETY: `timer` outlives the call, and the pointer for the old value may be null.
    unsafe {
        libc::setitimer(libc::ITIMER_PROF, &timer, ptr::null_mut());
    }
}
