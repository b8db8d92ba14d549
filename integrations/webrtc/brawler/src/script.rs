//! A match whose inputs depend on nothing but the seat and the tick, so that it has one right hash.

use core::error::Error;
use core::time::Duration;

use retick::{Player, Tick, mix};
use retick_brawler::{Brawler, FIGHTERS, Pad, Profile, Rules};
use retick_netcode::Session;
use retick_netcode::transport::NoNetwork;
use retick_physics::fighting::Dpad;

/// It never finishes.
pub const RULES: Rules = Rules { seed: 19, lives: 0, has_stand_ins: false };
const WHIM_TICKS: u32 = 15;

/// What `player` holds on `tick`.
pub fn input(player: Player, tick: Tick) -> Pad {
    let whim = mix(player.0.into(), (tick.0 / WHIM_TICKS).into());
    let dpad = Dpad { left: whim & 3 == 0, right: whim & 3 == 1, ..Dpad::default() };
    Pad { dpad, buttons: [0, Pad::JUMP, Pad::JAB, Pad::SMASH][(whim >> 2 & 3) as usize] }
}

/// The hash after `ticks` with no network, for `players` who all have the same name.
///
/// # Errors
/// If the name or the count is wrong.
pub fn offline_hash(players: u8, name: &str, ticks: u32) -> Result<u64, Box<dyn Error>> {
    let profile = Profile { name: name.parse()?, ..Profile::default() };
    let offline =
        Session::offline(Brawler::default(), RULES).player_data(&profile).stop_at(Tick(ticks));
    let seat = |builder: retick_netcode::SessionBuilder<_, _>, seat| match seat < players {
        true => builder.local(seat),
        false => builder.vacant(seat),
    };
    let (mut session, mut now) = ((0..FIGHTERS as u8).fold(offline, seat).start()?, Duration::ZERO);
    while session.verified().tick() < Tick(ticks) {
        session.update(now, &mut NoNetwork, |it| input(it.player, it.tick))?;
        now += Duration::from_millis(100);
    }
    Ok(session.verified().hash())
}
