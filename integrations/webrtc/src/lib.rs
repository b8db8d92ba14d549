//! A [`Transport`](retick_netcode::Transport) over WebRTC data channels, for players behind home
//! routers and in browsers.
//!
//! One player [creates](Room::create) a room and the others [join](Room::join) it with its
//! [`RoomCode`]. They meet through a `matchbox_server`, and then talk directly where they can, and
//! through a TURN server where they cannot.

mod code;
mod error;
mod link;
mod queue;
mod room;
mod settings;
mod signal;
mod signaller;

// Each has the same `Driver`, `Socket`, `Connection` and `random`.
#[cfg_attr(not(target_family = "wasm"), path = "native/mod.rs")]
#[cfg_attr(target_family = "wasm", path = "web/mod.rs")]
mod platform;

pub use code::{CodeError, RoomCode};
pub use error::{LinkError, RoomError};
pub use link::Route;
pub use room::{HOST_TIMEOUT, LINK_TIMEOUT, MAX_MEMBERS, Room, RoomEvent};
pub use settings::{IceServer, Settings};
pub use signal::Member;
pub use signaller::SIGNALLING_TIMEOUT;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/webrtc.md")]
struct Manual;
