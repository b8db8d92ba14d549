//! Standard output, a stopwatch and a progress bar. In a browser, the page supplies the first two.

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
#[expect(
    unsafe_code,
    reason = "imports can only be declared this way; both take and give plain numbers"
)]
mod platform {
    #[link(wasm_import_module = "retick")]
    unsafe extern "C" {
        safe fn put_byte(byte: u32);
        safe fn now_ms() -> f64;
    }

    pub const IS_BROWSER: bool = true;

    pub fn print_line(text: &str) -> Result<(), crate::Error> {
        text.bytes().chain([b'\n']).for_each(|byte| put_byte(byte.into()));
        Ok(())
    }

    pub fn timed<R>(work: impl FnOnce() -> R) -> (R, f64) {
        let began_ms = now_ms();
        (work(), (now_ms() - began_ms) / 1000.0)
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod platform {
    use std::io::{ErrorKind, Write};

    use crate::Error;

    pub const IS_BROWSER: bool = false;

    /// A reader that has gone, as `head` does, changes no exit status.
    pub fn print_line(text: &str) -> Result<(), Error> {
        match writeln!(std::io::stdout(), "{text}") {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::new(format!("standard output: {error}")))
            }
            _ => Ok(()),
        }
    }

    /// Also gives the seconds that `work` took.
    pub fn timed<R>(work: impl FnOnce() -> R) -> (R, f64) {
        let began = std::time::Instant::now();
        (work(), began.elapsed().as_secs_f64())
    }
}

pub(crate) use platform::{IS_BROWSER, print_line, timed};

/// Gives the call that counts one of `steps`. It draws on standard error, only on a terminal, until
/// it is dropped.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn progress_bar(steps: u64) -> impl Fn() + Sync {
    let bar = indicatif::ProgressBar::new(steps).with_finish(indicatif::ProgressFinish::AndClear);
    move || bar.inc(1)
}

#[cfg(target_family = "wasm")]
pub(crate) fn progress_bar(_steps: u64) -> impl Fn() + Sync {
    || {}
}
