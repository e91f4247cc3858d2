//! Takes away everything but memory, the clock and the two pipes, for the day a script escapes the engine.
//!
//! Linux gets Landlock and seccomp. Other systems get the resource limits and the process boundary.

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use toolwright_model::{Limit, Limits};

use super::Fallible;

/// The first step. Threads started after it inherit it.
pub(super) fn restrict(limits: &Limits) -> Fallible<()> {
    std::env::set_current_dir("/")?;
    #[cfg(target_os = "linux")]
    {
        linux::close_inherited_files();
        linux::deny_files_and_ports()?;
    }
    lower(Resource::RLIMIT_CORE, 0)?;
    lower(Resource::RLIMIT_FSIZE, 0)?;
    // The standard streams take up all three.
    lower(Resource::RLIMIT_NOFILE, 3)?;
    // Elsewhere this limit does not cover mapped memory, or cannot be lowered.
    if cfg!(target_os = "linux") {
        lower(Resource::RLIMIT_DATA, most_memory(limits))?;
    }
    Ok(())
}

/// The last step, which applies to every thread and lets no more be started.
pub(super) fn seal() -> Fallible<()> {
    lower(Resource::RLIMIT_NPROC, 0)?;
    #[cfg(target_os = "linux")]
    linux::deny_system_calls().map_err(|error| format!("seccomp is not available: {error}"))?;
    Ok(())
}

/// A backstop. Each context has an exact limit, and this leaves room for the others, for copies and for syntax trees.
fn most_memory(limits: &Limits) -> libc::rlim_t {
    let bytes = |limit| limits.get(limit) as libc::rlim_t;
    (256 << 20) + 8 * bytes(Limit::MemoryMb) + 16 * bytes(Limit::ValueMb) + 256 * bytes(Limit::SourceMb)
}

fn lower(resource: Resource, limit: libc::rlim_t) -> nix::Result<()> {
    let limit = limit.min(getrlimit(resource)?.1);
    setrlimit(resource, limit, limit)
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::BTreeMap;

    use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, Scope};
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
    };

    use super::Fallible;

    const ALLOWED: &[libc::c_long] = &[
        // The pipes.
        libc::SYS_read,
        libc::SYS_write,
        libc::SYS_writev,
        libc::SYS_ppoll,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll,
        // Memory.
        libc::SYS_brk,
        libc::SYS_madvise,
        libc::SYS_mremap,
        libc::SYS_munmap,
        // Time, and the seeds of hash tables.
        libc::SYS_clock_gettime,
        libc::SYS_gettimeofday,
        libc::SYS_setitimer,
        libc::SYS_getrandom,
        // Locks, signals and dying.
        libc::SYS_futex,
        libc::SYS_sched_yield,
        libc::SYS_restart_syscall,
        libc::SYS_rt_sigaction,
        libc::SYS_rt_sigprocmask,
        libc::SYS_rt_sigreturn,
        libc::SYS_sigaltstack,
        libc::SYS_exit,
        libc::SYS_exit_group,
    ];

    const ALLOWED_UNLESS_EXECUTABLE: [libc::c_long; 2] = [libc::SYS_mmap, libc::SYS_mprotect];

    /// The host's own files close on exec, but those that it inherited need not. Kernels before 5.9 cannot do this.
    pub(super) fn close_inherited_files() {
        #[allow(unsafe_code)]
        // SAFETY: the worker has opened nothing, so no value owns any of these descriptors.
        unsafe {
            libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, 0);
        }
    }

    /// Uses as much of Landlock as the kernel has, which may be none: seccomp alone refuses the same things.
    pub(super) fn deny_files_and_ports() -> Fallible<()> {
        Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V6))?
            .handle_access(AccessNet::from_all(ABI::V6))?
            .scope(Scope::from_all(ABI::V6))?
            .create()?
            .restrict_self()?;
        Ok(())
    }

    /// Other calls fail rather than kill, because libc looks for files that it can do without.
    pub(super) fn deny_system_calls() -> Fallible<()> {
        let without_execute = SeccompCmpOp::MaskedEq(libc::PROT_EXEC as u64);
        let rule = SeccompRule::new(vec![SeccompCondition::new(2, SeccompCmpArgLen::Dword, without_execute, 0)?])?;
        let mut rules: BTreeMap<_, _> = ALLOWED.iter().map(|call| (*call, Vec::new())).collect();
        rules.extend(ALLOWED_UNLESS_EXECUTABLE.map(|call| (call, vec![rule.clone()])));

        let refuse = SeccompAction::Errno(libc::EPERM as u32);
        let filter = SeccompFilter::new(rules, refuse, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?;
        Ok(seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)?)
    }
}
