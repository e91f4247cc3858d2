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
    #[cfg(target_os = "linux")]
    {
        lower(Resource::RLIMIT_NPROC, 0)?;
        linux::deny_system_calls().map_err(|error| format!("seccomp is not available: {error}"))?;
    }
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

    use landlock::{ABI, Access, AccessFs, AccessNet, RestrictionStatus, Ruleset, RulesetAttr, RulesetError, Scope};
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
    pub(super) fn deny_files_and_ports() -> Result<RestrictionStatus, RulesetError> {
        Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V6))?
            .handle_access(AccessNet::from_all(ABI::V6))?
            .scope(Scope::from_all(ABI::V6))?
            .create()?
            .restrict_self()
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

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::net::{TcpListener, TcpStream, UdpSocket};
    use std::process::Command;
    use std::{env, fs, thread};

    use super::*;

    const LAYER: &str = "TOOLWRIGHT_TEST_JAIL_LAYER";

    /// There is no way out of a jail, so the test runs itself again to enter one.
    #[test]
    fn the_jail_refuses_files_sockets_and_processes() {
        if let Ok(layer) = env::var(LAYER) {
            return report_from_inside(&layer);
        }
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("file"), "text").unwrap();
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let allowed_under = |layer: &str| {
            let output = Command::new(env::current_exe().unwrap())
                .args(["--nocapture", "--exact", "worker::jail::tests::the_jail_refuses_files_sockets_and_processes"])
                .envs([(LAYER, layer), ("SERVER", &server.local_addr().unwrap().to_string())])
                .env("FOLDER", folder.path())
                .output();
            String::from_utf8(output.unwrap().stderr).unwrap()
        };
        assert_eq!(allowed_under("none"), "allowed: read write list connect bind execute thread");
        // Landlock knows nothing of UDP or threads, and an older kernel has only part of it.
        assert!(["allowed: bind thread", "not fully supported"].contains(&&*allowed_under("landlock")));
        assert_eq!(allowed_under("seccomp"), "allowed: ");
        assert_eq!(allowed_under("all"), "allowed: ");
    }

    fn report_from_inside(layer: &str) {
        let [folder, server] = ["FOLDER", "SERVER"].map(|name| env::var(name).unwrap());
        let this_program = env::current_exe().unwrap();
        match layer {
            "all" => restrict(&Limits::default()).and_then(|()| seal()).unwrap(),
            "seccomp" => linux::deny_system_calls().unwrap(),
            "landlock" if linux::deny_files_and_ports().unwrap().ruleset != landlock::RulesetStatus::FullyEnforced => {
                return eprint!("not fully supported");
            }
            _ => {}
        }
        let attempts = [
            ("read", fs::read(format!("{folder}/file")).is_ok()),
            ("write", fs::write(format!("{folder}/new"), "").is_ok()),
            ("list", fs::read_dir(&folder).is_ok()),
            ("connect", TcpStream::connect(&server).is_ok()),
            ("bind", UdpSocket::bind("127.0.0.1:0").is_ok()),
            ("execute", Command::new(this_program).arg("--list").status().is_ok()),
            ("thread", thread::Builder::new().spawn(|| {}).is_ok()),
        ];
        let allowed: Vec<_> = attempts.into_iter().filter_map(|(name, worked)| worked.then_some(name)).collect();
        eprint!("allowed: {}", allowed.join(" "));
        std::process::exit(0);
    }
}
