//! A command and all that it starts, as a process group.

use std::fs;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// The group's leader is a shell that waits on a pipe from us and then kills the group. The kernel closes that pipe
/// however we end, so the group dies with us even after a `SIGKILL`, and no signal handler is needed.
pub struct Family {
    guard: Child,
}

impl Family {
    pub fn start(mut command: Command) -> io::Result<(Self, Child)> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
        let family = Self { guard: guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()? };
        let child = command.process_group(family.group()).spawn()?;
        Ok((family, child))
    }

    pub fn kill(&self) {
        // SAFETY: no memory is involved, and the group's number cannot be reused before `drop` has reaped its leader.
        unsafe { libc::killpg(self.group(), libc::SIGKILL) };
    }

    /// The resident bytes of all members, or 0 on a system without Linux's `/proc`.
    pub fn memory(&self) -> u64 {
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pages: u64 = processes
            .filter(|entry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit))
            .filter_map(|entry| self.resident_pages(&fs::read(entry.path().join("stat")).ok()?))
            .sum();
        // SAFETY: `sysconf` only reads a setting.
        pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64
    }

    /// See proc_pid_stat(5): the name, which may hold anything, is field 2, the group is 5 and the resident set is 24.
    fn resident_pages(&self, stat: &[u8]) -> Option<u64> {
        let stat = String::from_utf8_lossy(stat);
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        field(24).filter(|_| field(5) == Some(self.guard.id().into()))
    }

    fn group(&self) -> libc::pid_t {
        self.guard.id() as libc::pid_t
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
        let _ = self.guard.wait();
    }
}
