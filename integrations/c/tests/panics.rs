//! A panic in a game's rules stops at the boundary.
#![expect(unsafe_code, reason = "it calls the ABI as C would")]

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use retick::prelude::*;
use retick_c::*;

#[derive(Clone)]
struct Brittle;

impl Game for Brittle {
    type Config = ();
    type Input = u8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("brittle", 1)
    }

    fn setup(&self, (): &(), _: &mut Sim<Self>) {}

    fn tick(&self, sim: &mut Sim<Self>) {
        assert!(sim.tick() < Tick(3), "tick 3 is one too many");
    }
}

export!(|data| {
    assert!(data.is_empty(), "it takes no data");
    Ok(Export::new(Brittle, ()))
});

#[test]
fn a_panic_gives_its_message_and_spoils_only_its_session() {
    let (mut game, mut sessions) = (RetickGame::default(), [RetickSession::default(); 2]);
    // SAFETY: every pointer is null or to a live value of the right length.
    unsafe {
        let message = || CStr::from_ptr(retick_error_message()).to_str().unwrap();
        assert_eq!(retick_game_open(c"x".as_ptr().cast(), 1, &mut game), RetickResult::Panicked);
        assert_eq!(message(), "panicked: it takes no data");
        assert_eq!(retick_game_open(null(), 0, &mut game), RetickResult::Ok);
        for session in &mut sessions {
            assert_eq!(
                retick_session_start(game, &c"local=0".as_ptr(), 1, null(), 0, session),
                RetickResult::Ok
            );
        }
        let update =
            |session, frame: u64| retick_session_update(session, frame * 16_667, None, null_mut());
        let failed = (0..9)
            .map(|frame| update(sessions[0], frame))
            .find(|&result| result != RetickResult::Ok);
        assert_eq!(
            (failed, message()),
            (Some(RetickResult::Panicked), "panicked: tick 3 is one too many")
        );
        assert_eq!(update(sessions[0], 10), RetickResult::Panicked);
        assert_eq!(update(sessions[1], 0), RetickResult::Ok);
    }
    assert_eq!(sessions.map(|session| retick_session_close(session)), [RetickResult::Ok; 2]);
    assert_eq!(retick_session_close(sessions[0]), RetickResult::StaleHandle);
}
