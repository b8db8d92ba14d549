//! `udp_peer SEAT BIND OTHER SECRET TICKS` plays the script as one of two peers over secured UDP,
//! with no WebRTC.

use core::error::Error;
use core::time::Duration;
use std::time::Instant;
use std::{env, thread};

use retick::Tick;
use retick_brawler::{Brawler, Profile};
use retick_netcode::transport::Udp;
use retick_netcode::{Event, Session};
use retick_web_brawler::script;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [seat, bind, other, secret, ticks] = &arguments[..] else {
        return Err("usage: udp_peer SEAT BIND OTHER SECRET TICKS".into());
    };
    let (seat, last) = (seat.parse()?, Tick(ticks.parse()?));
    let profile = Profile { name: "Bot".parse()?, ..Profile::default() };
    let seats = Session::peer(Brawler::default(), script::RULES)
        .local(seat)
        .remote(seat ^ 1, other.parse()?);
    let mut session = seats
        .vacant(2)
        .vacant(3)
        .player_data(&profile)
        .secret(secret.parse()?)
        .stop_at(last)
        .start()?;
    let (mut socket, clock, mut told) = (Udp::bind(bind)?, Instant::now(), Tick(0));
    loop {
        session.update(clock.elapsed(), &mut socket, |it| script::input(it.player, it.tick))?;
        for event in session.take_events() {
            if let Event::Ended(reason) = event {
                return Err(reason.to_string().into());
            }
        }
        let world = session.verified();
        if core::mem::replace(&mut told, world.tick()) != world.tick() {
            let hash = (told == last).then(|| format!("{:016x}", world.hash()));
            println!("{}", serde_json::json!({ "tick": told.0, "hash": hash }));
        }
        thread::sleep(Duration::from_millis(8));
    }
}
