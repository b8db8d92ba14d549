//! An evening of play between four processes over loopback. This program is each of them too.
#![expect(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "real processes play in real time"
)]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use retick::prelude::*;
use retick_brawler::party::{self, Party};
use retick_brawler::{Bout, Brawler, Build, Pad, Profile, Rules, wins};
use retick_netcode::token::Secret;
use retick_netcode::transport::Udp;
use retick_netcode::{Enquiry, Event, Session};
use retick_physics::fighting::Dpad;

const TEST: &str = "four_processes_go_from_lobby_to_rematch_and_outlive_their_host";
/// A player's name, the secret, and the host's address unless it is the host.
const PART: &str = "BRAWLER_PART";
const PATIENCE: Duration = Duration::from_secs(120);
const FRAME: Duration = Duration::from_millis(4);

fn lines_of(source: impl io::Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(source).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    lines
}

/// Takes orders on standard input until that closes, and tells what happens on standard error.
fn play(part: &str) {
    let words: Vec<_> = part.split(' ').collect();
    let (mut socket, clock) = (Udp::bind("127.0.0.1:0").unwrap(), Instant::now());
    let secret: Secret = words[1].parse().unwrap();
    let builder = if let Some(host) = words.get(2) {
        let mut enquiry = Enquiry::new(&Brawler::default(), host.parse().unwrap()).secret(secret);
        loop {
            match enquiry.poll(clock.elapsed(), &mut socket).unwrap() {
                Some(terms) => break terms.accept(Brawler::default()),
                None => thread::sleep(FRAME),
            }
        }
    } else {
        let rules = Rules { seed: 7, lives: 1, has_stand_ins: true };
        party::lobby(Session::server(Brawler::default(), rules).seats(4).local(0).secret(secret), 4)
    };
    let profile =
        Profile { name: words[0].parse().unwrap(), build: Build::ALL[words[0].len() % 3] };
    let mut session =
        builder.player_data(&profile).timeout(Duration::from_secs(3)).start().unwrap();
    eprintln!("listening {}", socket.local_addr().unwrap());

    let (orders, mut party, mut jumps_off) = (lines_of(io::stdin()), Party::default(), false);
    while clock.elapsed() < PATIENCE {
        match orders.try_recv().as_deref() {
            Ok("ready") => session.set_ready(true),
            Ok("pause") => session.pause().unwrap(),
            Ok("resume") => session.resume(),
            Ok("vote") => party.vote(&session),
            Ok("jump off") => jumps_off = true,
            Ok(line) => party.say(&mut session, line).unwrap(),
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return,
        }
        let input = |it: retick_netcode::InputRequest| {
            // Even seats start on the left. Hops clear whoever stands in the way.
            let left = it.player.0.is_multiple_of(2);
            let dpad = Dpad { left, right: !left, ..Dpad::default() };
            let buttons = if it.tick.0 % 60 < 10 { Pad::JUMP } else { 0 };
            if jumps_off { Pad { dpad, buttons } } else { Pad::default() }
        };
        session.update(clock.elapsed(), &mut socket, input).unwrap();
        while let Some(event) = session.next_event() {
            party.hear(&session, &event);
            jumps_off &= !matches!(event, Event::Finished { .. });
            tell(&session, &party, &event);
        }
        party.update(&mut session, clock.elapsed());
        thread::sleep(FRAME);
    }
}

fn tell(
    session: &Session<Brawler, std::net::SocketAddr>,
    party: &Party,
    event: &Event<retick_brawler::Event>,
) {
    let world = session.verified();
    let hash = |tick| session.world_at(tick).unwrap().hash();
    let describe = |Profile { name, build }| format!("{name} {build}");
    match *event {
        Event::LobbyChanged => eprintln!("lobby of {}", session.lobby().count()),
        Event::Joined { player, .. } => {
            eprintln!("joined {}", describe(Profile::of(world, player)))
        }
        Event::Left { player, .. } => {
            eprintln!("left {}, bot {}", player.0, world.bots().contains(player))
        }
        Event::Message(ref message) if message.bytes[0] == b'v' => {
            eprintln!("vote of {}", message.from.0)
        }
        Event::Message(_) => eprintln!("chat {:?}", party.chat().next_back().unwrap()),
        Event::Paused { tick, by } => eprintln!("paused by {} on {tick} at {:x}", by.0, hash(tick)),
        Event::Unpaused { .. } => eprintln!("unpaused"),
        Event::HostChanged { host } => eprintln!("host {}", host.0),
        Event::Restarted { tick } => eprintln!("restarted on {tick} at {:x}", hash(tick)),
        Event::Finished { tick } => {
            let set = [0, 1, 2, 3].map(|seat| wins(world, Player(seat)));
            let (winner, has_cam) = (world.resource::<Bout>().winner, party.kill_cam().is_some());
            eprintln!(
                "finished on {tick} at {:x}: {winner:?} {set:?} kill-cam {has_cam}",
                hash(tick)
            );
        }
        Event::Desync(_) | Event::Ended(_) => panic!("{event:?}"),
        _ => {}
    }
}

struct Process {
    child: Child,
    lines: Receiver<String>,
    heard: Vec<String>,
}

impl Process {
    fn start(part: String) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([TEST, "--exact", "--nocapture"]).env(PART, part);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { lines: lines_of(child.stderr.take().unwrap()), child, heard: Vec::new() }
    }

    fn order(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    /// The rest of the first line that starts so, of those that have not been asked for yet.
    fn said(&mut self, start: &str) -> String {
        loop {
            if let Some(at) = self.heard.iter().position(|line| line.starts_with(start)) {
                return self.heard.remove(at)[start.len()..].to_owned();
            }
            let line = self.lines.recv_timeout(PATIENCE);
            self.heard
                .push(line.unwrap_or_else(|_| panic!("no {start:?} after {:#?}", self.heard)));
        }
    }
}

/// It has no time to say goodbye.
impl Drop for Process {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

fn all_said(nodes: &mut [Process], start: &str) -> String {
    let said: Vec<_> = nodes.iter_mut().map(|node| node.said(start)).collect();
    assert!(said.iter().all(|line| *line == said[0]), "{start}{said:#?}");
    said[0].clone()
}

#[test]
fn four_processes_go_from_lobby_to_rematch_and_outlive_their_host() {
    if let Ok(part) = env::var(PART) {
        return play(&part);
    }
    let secret = Secret::generate().reveal();
    let mut nodes = vec![Process::start(format!("Red {secret}"))];
    let host = nodes[0].said("listening ");
    for name in ["Blue", "Green", "Yellow"] {
        nodes.push(Process::start(format!("{name} {secret} {host}")));
        let count = format!("lobby of {}", nodes.len());
        all_said(&mut nodes, &count);
    }
    nodes[0].order("welcome\u{1b}[2J");
    assert_eq!(all_said(&mut nodes[1..], "chat "), format!("{:?}", (Player(0), "welcome?[2J")));
    nodes.iter_mut().for_each(|node| node.order("ready"));
    for profile in ["Red even", "Blue swift", "Green heavy", "Yellow even"] {
        assert_eq!(all_said(&mut nodes, "joined "), profile);
    }

    nodes[2].order("pause");
    all_said(&mut nodes, "paused by 2 ");
    nodes[3].order("take your time");
    assert!(all_said(&mut nodes[..3], "chat ").contains("take your time"));
    nodes[2].order("resume");
    all_said(&mut nodes, "unpaused");

    [0, 2, 3].into_iter().for_each(|seat| nodes[seat].order("jump off"));
    let result = all_said(&mut nodes, "finished ");
    assert!(
        result.ends_with(&format!("{:?} [0, 1, 0, 0] kill-cam true", Some(Player(1)))),
        "{result}"
    );
    nodes[1..].iter_mut().for_each(|node| node.order("vote"));
    (1..4).for_each(|seat| _ = nodes[0].said(&format!("vote of {seat}")));
    nodes[0].order("one more?");
    all_said(&mut nodes[1..], "chat ");
    assert!(nodes.iter().all(|node| node.heard.iter().all(|line| !line.starts_with("restarted"))));
    nodes[0].order("vote");
    all_said(&mut nodes, "restarted ");

    drop(nodes.remove(0));
    assert_ne!(all_said(&mut nodes, "host "), "0");
    all_said(&mut nodes, "left 0, bot true");
    nodes.iter_mut().for_each(|node| node.order("jump off"));
    let result = all_said(&mut nodes, "finished ");
    assert!(
        result.ends_with(&format!("{:?} [1, 1, 0, 0] kill-cam true", Some(Player(0)))),
        "{result}"
    );
    nodes.iter_mut().for_each(|node| node.order("vote"));
    all_said(&mut nodes, "restarted ");
}
