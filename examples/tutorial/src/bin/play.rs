//! Plays ten seconds of sumo between bots, over UDP on this machine.
#![expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "the main loop owns the clock")]

use std::error::Error;
use std::fs::File;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use retick::prelude::*;
use retick_netcode::{Event, Notice, Session, What, replay::Recorder, transport::Udp};
use sumo::{Rules, Sumo, Wrestler, bot};

const RULES: Rules = Rules { seed: 7, ticks: 600 };

fn main() -> Result<(), Box<dyn Error>> {
    let address = |port| SocketAddr::from(([127, 0, 0, 1], port));
    let role = std::env::args().nth(1).unwrap_or_default();
    let (port, builder) = match role.as_str() {
        "east" => (7000, Session::peer(Sumo, RULES).local(0).remote(1, address(7001))),
        "west" => (7001, Session::peer(Sumo, RULES).local(1).remote(0, address(7000))),
        "server" => (7000, Session::server(Sumo, RULES).seats(4).wait_for(2)),
        "client" => (0, Session::client(Sumo, RULES, address(7000)).seats(4)),
        _ => return Err("usage: play east|west|server|client".into()),
    };
    let (mut session, mut socket) = (builder.start()?, Udp::bind(address(port))?);
    let replay = File::create(format!("{}.replay", socket.local_addr()?.port()))?;
    let mut recorder = Recorder::new(&session, replay);

    let (clock, mut quit_at) = (Instant::now(), Duration::from_secs(60));
    while clock.elapsed() < quit_at {
        let mut charges = Vec::new();
        session.update(clock.elapsed(), &mut socket, |ask| {
            charges.extend(bot::command(ask.world, ask.player, ask.tick, 0).map(|it| (ask.player, it)));
            bot::input(ask.world, ask.player, ask.tick, 0)
        })?;
        for (player, charge) in charges {
            session.command(player, charge)?;
        }
        recorder.pull(&session)?;
        if report(&mut session) {
            // The others may still lack this node's last packets.
            quit_at = quit_at.min(clock.elapsed() + Duration::from_secs(1));
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    recorder.finish(&session)?;
    session.leave();
    Ok(session.poll(clock.elapsed(), &mut socket)?)
}

/// Prints what has happened, and says whether the match is over.
fn report(session: &mut Session<Sumo>) -> bool {
    let mut is_over = false;
    for event in session.take_events().collect::<Vec<_>>() {
        is_over |= matches!(event, Event::Finished { .. } | Event::Ended(_));
        match event {
            Event::Notice(notice @ Notice { what: What::Event(sound), .. }) if notice.is_news() => {
                println!("tick {}: {sound:?}", notice.tick);
            }
            Event::Verdict { verdict: Verdict::Rejected(_), .. } => println!("too tired"),
            Event::Finished { tick } => {
                let falls: Vec<_> = session.verified().iter::<Wrestler>().map(|(_, it)| it.falls).collect();
                println!("falls {falls:?}, hash {:016x}", session.hash_at(tick).unwrap_or_default());
            }
            Event::Desync(desync) => println!("{desync}"),
            Event::Ended(reason) => println!("{reason}"),
            _ => {}
        }
    }
    is_over
}
