//! Taking over the terminal, and giving it back whatever happens.

use std::{
    io::{self, BufWriter, Stdout},
    panic, thread,
};

use crossterm::{
    clipboard::CopyToClipboard,
    cursor,
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste},
    execute,
    style::Print,
    terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen},
};
use ratatui::{Terminal, backend::CrosstermBackend};

use super::{state::State, view};
use crate::core::sys::error::{Error, Result};

/// Clicks and the wheel, but not every movement, which would wake an idle browser.
const MOUSE_BUTTONS: &str = "\x1b[?1000h\x1b[?1006h";

pub struct Screen {
    /// Never dropped: its own clean-up prints, and so panics, once the terminal has gone.
    terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    mouse: bool,
}

fn failed(cause: io::Error) -> Error {
    Error::failed(format!("cannot use the terminal: {cause}"))
        .hint("`skilldeck list` works without one.")
}

fn take_over(mouse: bool) -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        Clear(ClearType::All),
        EnableBracketedPaste,
        Print(if mouse { MOUSE_BUTTONS } else { "" })
    )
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

/// Returns once the shell has resumed this process.
pub fn suspend() {
    signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP).ok();
}

impl Screen {
    pub fn enter(mouse: bool) -> Result<Self> {
        let (earlier, main) = (panic::take_hook(), thread::current().id());
        // A worker's panic is caught, and shown in the screen like any other error.
        panic::set_hook(Box::new(move |info| {
            if thread::current().id() == main {
                give_back();
                earlier(info);
            }
        }));
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
            1 << 16,
            io::stdout(),
        )))
        .map_err(failed)?;
        let screen = Self {
            terminal: std::mem::ManuallyDrop::new(terminal),
            mouse,
        };
        take_over(mouse).map_err(failed)?;
        Ok(screen)
    }

    pub fn draw(&mut self, state: &mut State) -> Result<()> {
        self.terminal
            .draw(|frame| view::draw(state, frame.buffer_mut()))
            .map(drop)
            .map_err(failed)
    }

    /// Makes the next draw write every cell.
    pub fn repaint(&mut self) -> Result<()> {
        self.terminal.swap_buffers();
        execute!(io::stdout(), Clear(ClearType::All)).map_err(failed)
    }

    /// Starts or stops the terminal's reports of clicks and the wheel.
    pub fn listen_to_mouse(&mut self, is_wanted: bool) -> Result<()> {
        self.mouse = is_wanted;
        if is_wanted {
            execute!(io::stdout(), Print(MOUSE_BUTTONS)).map_err(failed)
        } else {
            execute!(io::stdout(), DisableMouseCapture).map_err(failed)
        }
    }

    pub fn copy(&mut self, text: &str) -> Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text)).map_err(failed)
    }

    /// Lends the terminal to an editor or the shell.
    pub fn outside<T>(&mut self, action: impl FnOnce() -> T) -> Result<T> {
        give_back();
        let outcome = action();
        take_over(self.mouse).map_err(failed)?;
        self.repaint().map(|()| outcome)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}
