//! Taking over the terminal, and giving it back whatever happens.

use std::{
    io,
    io::{BufWriter, Stdout},
    mem::ManuallyDrop,
    panic, thread,
};

use crossterm::{
    clipboard::CopyToClipboard,
    cursor,
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste},
    execute,
    style::Print,
    terminal,
    terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen},
};
use ratatui::backend::CrosstermBackend;

use super::{state::State, view};
use crate::core::sys::error::{Error, Result};

/// Asks for reports of clicks and the wheel, but not of every movement, which would wake an idle browser.
const REPORT_MOUSE_BUTTONS: &str = "\x1b[?1000h\x1b[?1006h";

/// The terminal, for as long as the browser has it.
pub struct Terminal {
    /// Never dropped, because ratatui's `Drop` prints, which panics if the terminal has hung up.
    inner: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    listens_to_mouse: bool,
}

impl Terminal {
    /// Switches to the alternate screen and to raw input.
    pub fn enter(listens_to_mouse: bool) -> Result<Self> {
        give_back_on_panic();
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let inner = ratatui::Terminal::new(backend).map_err(unusable)?;
        let terminal = Self {
            inner: ManuallyDrop::new(inner),
            listens_to_mouse,
        };
        terminal.take_over().map_err(unusable)?;
        Ok(terminal)
    }

    pub fn draw(&mut self, state: &mut State) -> Result<()> {
        self.inner
            .draw(|frame| view::draw(state, frame.buffer_mut()))
            .map_err(unusable)?;
        Ok(())
    }

    /// Makes the next draw write every cell.
    pub fn repaint(&mut self) -> Result<()> {
        self.inner.swap_buffers();
        execute!(io::stdout(), Clear(ClearType::All)).map_err(unusable)
    }

    /// Starts or stops the terminal's reports of clicks and the wheel.
    pub fn listen_to_mouse(&mut self, is_wanted: bool) -> Result<()> {
        self.listens_to_mouse = is_wanted;
        if is_wanted {
            execute!(io::stdout(), Print(REPORT_MOUSE_BUTTONS)).map_err(unusable)
        } else {
            execute!(io::stdout(), DisableMouseCapture).map_err(unusable)
        }
    }

    /// Puts a text on the clipboard, through the terminal.
    pub fn copy(&mut self, text: &str) -> Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text)).map_err(unusable)
    }

    /// Gives the terminal back while `action` runs.
    pub fn outside<T>(&mut self, action: impl FnOnce() -> T) -> Result<T> {
        give_back();
        let outcome = action();
        self.take_over().map_err(unusable)?;
        self.repaint()?;
        Ok(outcome)
    }

    fn take_over(&self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        let mouse = if self.listens_to_mouse {
            REPORT_MOUSE_BUTTONS
        } else {
            ""
        };
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            Clear(ClearType::All),
            EnableBracketedPaste,
            Print(mouse)
        )
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// Stops this process, and returns once the shell has resumed it.
pub fn suspend() {
    signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP).ok();
}

fn give_back() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        )
        .ok();
        terminal::disable_raw_mode().ok();
    }
}

/// Restores the terminal before a panic of this thread is printed. A worker's panic prints nothing: it is caught, and
/// shown like any error.
fn give_back_on_panic() {
    let print_panic = panic::take_hook();
    let this_thread = thread::current().id();
    panic::set_hook(Box::new(move |info| {
        if thread::current().id() == this_thread {
            give_back();
            print_panic(info);
        }
    }));
}

fn unusable(cause: io::Error) -> Error {
    Error::failed(format!("cannot use the terminal: {cause}"))
        .hint("`skilldeck list` works without one.")
}
