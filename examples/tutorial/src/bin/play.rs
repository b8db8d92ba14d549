//! Plays ten seconds of sumo between bots, over UDP on this machine.
#![expect(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "the main loop owns the clock"
)]

use std::error::Error;
use std::fs::File;
use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use retick::prelude::*;
use retick_netcode::{Event, Session, Status, replay::Recorder, transport::Udp};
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
    let port = socket.local_addr()?.port();
    let name =
        (1..).map(|game| format!("{port}-{game}.replay")).find(|name| !Path::new(name).exists());
    let mut recorder = Recorder::new(&session, File::create_new(name.unwrap_or_default())?);

    let clock = Instant::now();
    while !matches!(session.status(), Status::Ended(_)) {
        let mut charges = Vec::new();
        session.update(clock.elapsed(), &mut socket, |ask| {
            charges.extend(
                bot::command(ask.world, ask.player, ask.tick, 0).map(|it| (ask.player, it)),
            );
            bot::input(ask.world, ask.player, ask.tick, 0)
        })?;
        for (player, charge) in charges {
            session.command(player, charge)?;
        }
        recorder.pull(&session)?;
        if report(&mut session) || clock.elapsed() > Duration::from_secs(60) {
            session.leave();
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    recorder.finish(&session)?;
    Ok(())
}

/// Prints what has happened, and says whether the match is over.
fn report(session: &mut Session<Sumo>) -> bool {
    let mut is_over = false;
    while let Some(event) = session.next_event() {
        is_over |= matches!(event, Event::Finished { .. });
        match event {
            Event::Notice(notice) if let Some(sound) = notice.news() => {
                println!("tick {}: {sound:?}", notice.tick);
            }
            Event::Verdict { verdict: Verdict::Rejected(_), .. } => println!("too tired"),
            Event::Finished { tick } => {
                let falls: Vec<_> =
                    session.verified().iter::<Wrestler>().map(|(_, it)| it.falls).collect();
                println!(
                    "falls {falls:?}, hash {:016x}",
                    session.hash_at(tick).unwrap_or_default()
                );
            }
            Event::Desync(desync) => println!("{desync}"),
            Event::Ended(reason) => println!("{reason}"),
            _ => {}
        }
    }
    is_over
}
