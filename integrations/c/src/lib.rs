//! Retick's C ABI. `include/retick.h` is made from this crate, and `docs/c.md` is its manual.
//!
//! A `cdylib` that calls [`export!`] once has every function of the header.
#![expect(unsafe_code, reason = "this is the boundary with C")]
#![expect(
    clippy::missing_safety_doc,
    reason = "one contract holds for every function: see the header's opening"
)]

mod block;
mod boundary;
mod games;
mod handles;
mod reading;
mod sessions;
mod types;

pub use games::*;
pub use reading::*;
pub use retick_host::{EventKind, Export};
pub use sessions::*;
pub use types::*;

#[doc(hidden)]
pub type Opened = Result<Box<dyn retick_host::AnyGame>, Box<dyn std::error::Error>>;

type Made<G> = Result<Export<G>, Box<dyn std::error::Error>>;

#[doc(hidden)]
pub fn open<G: retick::Game + Clone>(make: fn(&[u8]) -> Made<G>, data: &[u8]) -> Opened {
    Ok(Box::new(make(data)?))
}

/// Makes this library's game the one that `retick_game_open` gives.
///
/// It takes a function from the caller's bytes, such as a level, to an [`Export`] or any error.
/// With no argument, the library serves only games that are written in C.
#[macro_export]
macro_rules! export {
    () => {
        $crate::export!(@define |_| Err("this library has no game in Rust: use retick_game_define".into()));
    };
    (@define $open:expr) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        fn retick_exported_game(data: &[u8]) -> $crate::Opened {
            let open: fn(&[u8]) -> $crate::Opened = $open;
            open(data)
        }
    };
    ($make:expr) => {
        $crate::export!(@define |data| $crate::open($make, data));
    };
}
