//! Standard output and a stopwatch. In a browser, which has neither, the page supplies them.

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
#[expect(unsafe_code, reason = "imports can only be declared this way; both take and give plain numbers")]
mod platform {
    #[link(wasm_import_module = "retick")]
    unsafe extern "C" {
        safe fn put_byte(byte: u32);
        safe fn now_ms() -> f64;
    }

    pub const IS_BROWSER: bool = true;

    pub fn print_line(text: &str) {
        text.bytes().chain([b'\n']).for_each(|byte| put_byte(byte.into()));
    }

    pub fn timed<R>(work: impl FnOnce() -> R) -> (R, f64) {
        let began_ms = now_ms();
        (work(), (now_ms() - began_ms) / 1000.0)
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod platform {
    use std::io::Write;

    pub const IS_BROWSER: bool = false;

    /// A reader that has gone, as `head` does, changes no exit status.
    pub fn print_line(text: &str) {
        _ = writeln!(std::io::stdout(), "{text}");
    }

    /// Also gives the seconds that `work` took.
    pub fn timed<R>(work: impl FnOnce() -> R) -> (R, f64) {
        let began = std::time::Instant::now();
        (work(), began.elapsed().as_secs_f64())
    }
}

pub(crate) use platform::{IS_BROWSER, print_line, timed};
