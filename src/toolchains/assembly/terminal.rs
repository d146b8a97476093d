//! Taking over the terminal, and giving it back however the process ends.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crossterm::cursor::Show;
use crossterm::execute;
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Keys arrive one at a time and without echo. Output and Ctrl-C work as usual.
    Keys,
    FullScreen,
}

/// The mode that is in force. Whoever changes the terminal or draws on it holds this lock.
static CURRENT: Mutex<Option<Mode>> = Mutex::new(None);

/// Restores the terminal when it is dropped.
pub(super) struct RawTerminal(());

impl RawTerminal {
    pub fn enter(mode: Mode) -> io::Result<Self> {
        #[cfg(unix)]
        restore_on_signals()?;
        let terminal = Self(());
        let mut current = lock();
        *current = Some(mode);
        mode.apply()?;
        Ok(terminal)
    }
}

impl Drop for RawTerminal {
    fn drop(&mut self) {
        if let Some(mode) = lock().take() {
            mode.revert();
        }
    }
}

pub(super) fn lock() -> MutexGuard<'static, Option<Mode>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The key that the machine sees for a byte from a raw terminal.
pub(super) fn translate(byte: u8) -> u8 {
    const CTRL_C: u8 = 3;
    const INTERRUPTED: i32 = 130;
    // Only Windows passes Ctrl-C on as a key.
    if byte == CTRL_C {
        drop(RawTerminal(()));
        std::process::exit(INTERRUPTED);
    }
    if byte == b'\r' { b'\n' } else { byte }
}

impl Mode {
    fn apply(self) -> io::Result<()> {
        enable_raw_mode()?;
        match self {
            Mode::FullScreen => execute!(io::stdout(), EnterAlternateScreen),
            #[cfg(unix)]
            Mode::Keys => {
                use rustix::termios::{LocalModes, OptionalActions, OutputModes, tcgetattr, tcsetattr};
                let mut settings = tcgetattr(io::stdin())?;
                settings.output_modes |= OutputModes::OPOST;
                settings.local_modes |= LocalModes::ISIG;
                Ok(tcsetattr(io::stdin(), OptionalActions::Now, &settings)?)
            }
            #[cfg(not(unix))]
            Mode::Keys => Ok(()),
        }
    }

    /// A terminal that cannot be restored has gone, so a failure leaves nobody to tell.
    fn revert(self) {
        if self == Mode::FullScreen {
            let _ = execute!(io::stdout(), LeaveAlternateScreen, Show);
        }
        let _ = disable_raw_mode();
    }
}

#[cfg(unix)]
fn restore_on_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    let watch = move || {
        for signal in signals.forever() {
            let current = lock();
            current.inspect(|mode| mode.revert());
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            // Only a suspended process gets here, once it is resumed.
            let _ = current.map(Mode::apply);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}
