//! Runs a command on a real pseudo-terminal, and reads its screen as a person would see it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use nix::pty::{Winsize, openpty};
use nix::sys::termios::{LocalFlags, tcgetattr};

pub const CTRL_C: &str = "\x03";
pub const CTRL_D: &str = "\x04";
pub const UP: &str = "\x1b[A";
pub const LEFT: &str = "\x1b[D";

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    child: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
}

impl Terminal {
    pub fn start(mut command: Command, rows: u16, columns: u16) -> Self {
        let pty = openpty(&Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        // A clone is closed on `exec`, so no child keeps the terminal open by accident.
        let [keyboard, mut display] = [(); 2].map(|()| File::from(pty.master.try_clone().unwrap()));
        let stream = || pty.slave.try_clone().unwrap();
        command.env("TERM", "xterm").stdin(stream()).stdout(stream()).stderr(stream());
        // SAFETY: between `fork` and `exec` this makes only two system calls, which give the child this terminal.
        unsafe {
            command.pre_exec(|| match libc::setsid() >= 0 && libc::ioctl(0, libc::TIOCSCTTY as _, 0) >= 0 {
                true => Ok(()),
                false => Err(io::Error::last_os_error()),
            })
        };
        let (sender, output) = channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = display.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        });
        let emulator = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        Self { child: command.spawn().unwrap(), keyboard, output, emulator }
    }

    /// Types keys. Enter is `\r`.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Sends the command SIGTERM.
    pub fn terminate(&mut self) {
        // SAFETY: `kill` touches no memory, and the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, libc::SIGTERM) }, 0);
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.emulator.screen()
    }

    /// The text on the screen, without blanks at the end of a line or of the screen.
    pub fn text(&self) -> String {
        self.screen().contents().trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    }

    /// Waits until the screen shows `text`.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |terminal| terminal.text().contains(text))
    }

    /// Waits until `text` is the last thing on the screen.
    #[track_caller]
    pub fn expect_last(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |terminal| terminal.text().ends_with(text))
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut(&mut Self) -> bool) -> &mut Self {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < PATIENCE, "waited in vain for {what:?}; the screen is:\n{}", self.text());
            if let Ok(bytes) = self.output.recv_timeout(Duration::from_millis(10)) {
                self.emulator.process(&bytes);
            }
        }
        self
    }

    /// Waits for the command to exit, checks that it did not leave the terminal raw, and gives its status.
    #[track_caller]
    pub fn exit_status(&mut self) -> Option<i32> {
        self.wait_until("the exit", |terminal| terminal.child.try_wait().unwrap().is_some());
        let modes = tcgetattr(&self.keyboard).unwrap().local_flags;
        assert!(modes.contains(LocalFlags::ECHO | LocalFlags::ICANON), "the terminal was left raw");
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
