//! Nodes that were let in, and then misbehave. Each is a real session whose datagrams the test
//! rewrites.

use std::time::Duration;

use retick::{Player, Tick};
use retick_netcode::limits::MAX_COMMANDS_IN_FLIGHT;
use retick_netcode::{
    EndReason, Event, Node, OnDesync, Refusal, Reject, Replication, Session, Status, Transport,
};

use crate::fixture::*;
use crate::rig::SERVER;
use crate::tap::{Bits, TAP, Tap};
use crate::targets::forger::{CONTROL, PACKET};
use crate::targets::game::Race;

const ROGUE: Player = Player(1);

/// A server, an honest client on seat 0, and the rogue behind the tap.
fn served(replication: Replication) -> (Match, Tap) {
    let (mut rig, mut tap) = (rig(), Tap::between(1, SERVER));
    rig.add(SERVER, server().replication(replication).on_desync(OnDesync::Stop));
    rig.add(0, client(SERVER).local(0));
    rig.add(1, client(TAP).local(ROGUE.0));
    (0..90).for_each(|_| tap.step_honestly(&mut rig));
    (rig, tap)
}

/// Three peers. The rogue reaches peer 0 through the tap, and peer 2 only by relay.
fn peers(is_direct: bool) -> (Match, Tap) {
    let (mut rig, mut tap) = (rig(), Tap::between(1, 0));
    let [of_rogue, of_last] = if is_direct { [1, 2] } else { [8, 9] };
    let peer = |seat| Session::peer(Race, RULES).local(seat).window_ticks(32);
    rig.add(0, peer(0).remote(1, TAP).remote(2, 2));
    rig.add(1, peer(1).remote(0, TAP).remote(2, of_last));
    rig.add(2, peer(2).remote(0, 0).remote(1, of_rogue));
    (0..300).for_each(|_| tap.step_honestly(&mut rig));
    (rig, tap)
}

/// Runs a frame in which the rogue sends `packet` and nothing else.
fn say(rig: &mut Match, tap: &mut Tap, packet: Bits) {
    tap.step_as_rogue(rig, |_, _| Vec::new());
    send(rig, TAP, tap.far, &tap.forger.seal(PACKET, &packet.bytes()));
}

/// A client's packet, up to its inputs.
fn request(baseline: Tick) -> Bits {
    Bits::default().flags(&[0, 0, 0, 1, 0, 1]).put(baseline.0, 16).flags(&[0])
}

/// A client's packet with no inputs, and these orders as `seat`.
fn orders(now: Tick, seat: Player, numbers: impl Iterator<Item = u32>) -> Bits {
    let opening = request(now.back(4)).flags(&[1]).put(now.0, 12).number(0);
    numbers
        .fold(opening, |bits, number| {
            bits.flags(&[1]).number(seat.0.into()).number(0).order(number)
        })
        .flags(&[0])
}

fn last_command(rig: &mut Match, node: u16, seat: Player) -> u32 {
    rig.session(node).verified().last_command(seat)
}

fn bytes_to_rogue(rig: &mut Match, node: u16) -> u64 {
    let is_rogue = |node| matches!(node, Node::Client(ROGUE) | Node::Peer(ROGUE));
    rig.session(node).links().find(|link| is_rogue(link.node)).unwrap().bytes_sent
}

#[test]
fn a_client_cannot_act_for_another_seat() {
    let (mut rig, mut tap) = served(Replication::Inputs);
    let (before, from) = (rejected(&mut rig, SERVER), rig.verified(SERVER));
    for seat in [Player(0), Player(2), Player::SERVER, ROGUE] {
        let packet = orders(rig.verified(SERVER), seat, 1..2);
        say(&mut rig, &mut tap, packet);
    }
    // Inputs name no seat. These are for two, and it has one.
    let inputs = request(from)
        .flags(&[1])
        .put(from.0 + 20, 12)
        .number(1)
        .flags(&[1, 1])
        .put(99, 8)
        .flags(&[0, 0]);
    say(&mut rig, &mut tap, inputs.flags(&[1, 1]).put(99, 8).flags(&[0, 0, 0]));
    assert_plays_on(&mut rig, &[SERVER, 0], |rig| tap.step_honestly(rig));
    assert_eq!(
        [0, 2, 64, 1].map(|seat| last_command(&mut rig, SERVER, Player(seat))),
        [0, 0, 0, 1]
    );
    assert_eq!(rejected(&mut rig, SERVER) - before, 4);
    let steps = |seat: usize| {
        rig.nodes[&SERVER]
            .log
            .range(from..)
            .map(move |(_, (record, _))| record.inputs[seat].input.step)
    };
    assert!(steps(0).all(|step| step != 99));
}

#[test]
fn a_client_that_floods_commands_is_held_to_two_a_tick() {
    let (mut rig, mut tap) = served(Replication::Inputs);
    let mut flood = |rig: &mut Match| {
        let next = last_command(rig, SERVER, ROGUE) + 1;
        let packet = orders(rig.verified(SERVER), ROGUE, next..next + 200);
        say(rig, &mut tap, packet);
    };
    (0..120).for_each(|_| flood(&mut rig));
    let (before, tick) = (last_command(&mut rig, SERVER, ROGUE), rig.verified(SERVER));
    assert_plays_on(&mut rig, &[SERVER, 0], flood);
    assert_eq!(
        last_command(&mut rig, SERVER, ROGUE) - before,
        2 * rig.verified(SERVER).since(tick)
    );
}

#[test]
fn a_client_that_acknowledges_the_future_or_nothing_is_dropped_and_costs_little_until_then() {
    for (replication, ahead) in
        [(Replication::Inputs, 1000), (Replication::State, 30_000), (Replication::State, 0)]
    {
        let (mut rig, mut tap) = served(replication);
        let (start, before, mut sent) = (rig.verified(SERVER), bytes_to_rogue(&mut rig, SERVER), 0);
        let mut frames = 0;
        while links(&mut rig, SERVER) == 2 {
            (sent, frames) = (bytes_to_rogue(&mut rig, SERVER) - before, frames + 1);
            let baseline = if ahead == 0 { start } else { rig.verified(SERVER) + ahead };
            say(&mut rig, &mut tap, request(baseline).flags(&[0]));
            assert!(frames < 900);
        }
        assert!(frames > 600 && sent / frames < 300, "{sent} bytes in {frames} frames");
        assert_plays_on(&mut rig, &[SERVER, 0], |rig| rig.step());
        assert!(rig.verified(0).since(start) > frames as u32);
    }
}

#[test]
fn a_client_that_begs_for_whole_worlds_gets_two_a_second() {
    let (mut rig, mut tap) = served(Replication::Inputs);
    let before = rig.session(SERVER).stats().full_frames;
    for _ in 0..180 {
        tap.step_honestly(&mut rig);
        tap.forger.message(&[3], &[]).iter().for_each(|chunk| send(&mut rig, TAP, SERVER, chunk));
    }
    assert!((5..=7).contains(&(rig.session(SERVER).stats().full_frames - before)));
}

#[test]
fn a_client_that_disputes_as_if_it_were_a_peer_cannot_stop_the_server() {
    let (mut rig, mut tap) = served(Replication::Inputs);
    tap.forger
        .message(&[1, 50, 0, 0, 0, 0], &[7; 400])
        .iter()
        .for_each(|chunk| send(&mut rig, TAP, SERVER, chunk));
    (0..400).for_each(|_| tap.step_honestly(&mut rig));
    assert_eq!(*rig.session(SERVER).status(), Status::Playing);
    assert!(
        tap.seen
            .iter()
            .any(|(is_near, sent)| !is_near && sent[0] >> 6 == CONTROL as u8 && sent.len() > 300)
    );
}

/// A peer's packet with its latest `ticks` inputs, all unchanged, and `per_tick` orders on each
/// after `first`.
fn member(head: Tick, ack: Option<u32>, ticks: u32, per_tick: u32, first: Tick) -> Bits {
    // It is unusual, as it has orders. It claims to have every record but the last 8.
    let mut bits = Bits::default().flags(&[0, 1, 1, 0, 0, 0, 0]).put(head.0, 10).signed(-8);
    bits = bits
        .number(ack.map_or(1, |ahead| ahead + u32::from(ahead > 0)))
        .number(ticks)
        .signed(0)
        .flags(&[1]);
    for tick in (head.0 + 1 - ticks..=head.0).map(Tick) {
        let numbers = (1..=per_tick)
            .filter(|_| tick > first)
            .map(|nth| (tick.since(first) - 1) * per_tick + nth);
        bits = numbers
            .fold(bits.flags(&[0]), |bits, number| bits.flags(&[1, 1]).order(number))
            .flags(&[0]);
    }
    bits.number(0).number(0)
}

/// Has the rogue peer keep pace for `frames`, with that acknowledgement and so many orders a tick.
fn play_as_peer(ack: Option<u32>, per_tick: u32, frames: u32) -> (Match, u64) {
    let (mut rig, mut tap) = peers(false);
    let first = rig.crash(1).session.predicted().tick();
    let (mut head, before) = (first, bytes_to_rogue(&mut rig, 0));
    let mut sent = 0;
    for _ in 0..frames {
        head = (head + 1).min(rig.session(0).predicted().tick() + 16);
        say(&mut rig, &mut tap, member(head, ack, 4, per_tick, first));
        sent = if links(&mut rig, 0) == 2 { bytes_to_rogue(&mut rig, 0) - before } else { sent };
    }
    assert_plays_on(&mut rig, &[0, 2], |rig| {
        head += 1;
        say(rig, &mut tap, member(head, ack, 4, per_tick, first));
    });
    (rig, sent / u64::from(frames))
}

#[test]
fn a_peer_that_acknowledges_the_future_or_nothing_costs_little_and_the_others_play_on() {
    for ack in [Some(1_000_000), None] {
        let (mut rig, bytes_per_frame) = play_as_peer(ack, 0, 900);
        assert!(bytes_per_frame < 200, "{bytes_per_frame}");
        assert_eq!(rig.session(2).verified().players().len(), 3);
    }
}

#[test]
fn a_peer_that_sends_more_commands_than_an_honest_one_can_is_dropped() {
    let most = MAX_COMMANDS_IN_FLIGHT as u32;
    let (mut lawful, _) = play_as_peer(Some(0), most, 30);
    assert!(last_command(&mut lawful, 2, ROGUE) > 50 * most);
    let (mut rig, _) = play_as_peer(Some(0), most + 1, 600);
    assert_eq!(last_command(&mut rig, 2, ROGUE), 0);
    let left = |event: &Event<u8>| {
        if let Event::Left { player, tick } = event { Some((*player, *tick)) } else { None }
    };
    assert!(
        matches!(rig.node(0).find(left)[..], [(ROGUE, _)])
            && rig.node(0).find(left) == rig.node(2).find(left)
    );
}

#[test]
fn a_peer_cannot_relay_made_up_inputs_for_one_that_gets_through() {
    let (mut rig, mut tap) = peers(true);
    let head = rig.session(0).predicted().tick();
    let opening = Bits::default()
        .flags(&[0, 1, 1, 0, 0, 0, 0])
        .put(head.0, 10)
        .signed(-20)
        .number(1)
        .number(0)
        .number(0);
    let relay = opening
        .number(1)
        .put(2, 4)
        .number(1)
        .flags(&[0])
        .signed(-20)
        .number(40)
        .signed(20)
        .flags(&[0]);
    let packet = (0..40).fold(relay, |bits, tick| bits.flags(&[1, 1]).put(tick, 8).flags(&[0, 0]));
    let before = rejected(&mut rig, 0);
    send(&mut rig, TAP, 0, &tap.forger.seal(PACKET, &packet.bytes()));
    assert_plays_on(&mut rig, &[0, 1, 2], |rig| tap.step_honestly(rig));
    assert_eq!(rejected(&mut rig, 0), before, "it was well formed");
}

#[test]
fn a_client_that_acknowledges_half_of_a_world_again_and_again_is_dropped() {
    let (mut rig, mut tap) = served(Replication::Inputs);
    // It asks for the world, and answers its first chunk with: message 1, from chunk 0, nothing
    // held.
    tap.forger.message(&[3], &[]).iter().for_each(|chunk| send(&mut rig, TAP, SERVER, chunk));
    let mut frames = 0;
    while links(&mut rig, SERVER) == 2 {
        let now = rig.verified(SERVER);
        say(&mut rig, &mut tap, request(now.back(4)).flags(&[0]));
        send(&mut rig, TAP, SERVER, &tap.forger.seal(CONTROL, &[1, 1, 0, 0]));
        frames += 1;
        assert!(frames < 700, "it is still being sent the world");
    }
    assert!(frames > 550, "{frames}");
    assert_plays_on(&mut rig, &[SERVER, 0], |rig| rig.step());
}

#[test]
fn a_dialler_that_copies_the_number_of_a_seated_process_does_not_get_its_seat() {
    let mut rig = rig();
    (0..2).for_each(|seat| rig.add(seat.into(), peer(seat, 1 - u16::from(seat))));
    // A process draws its number from its transport's entropy, which a new network gives again.
    let mut twin = Session::peer(Race, RULES).local(1).remote(0, 0).start().unwrap();
    let mut rerun = crate::fixture::rig();
    _ = rerun.network.socket(0).entropy();
    twin.poll(Duration::ZERO, &mut rerun.network.socket(1)).unwrap();
    rig.start();
    rig.add(9, peer(1, 0));
    rig.node(9).session = twin;
    rig.run(240);
    assert_eq!(
        *rig.crash(9).session.status(),
        Status::Ended(EndReason::Refused(Refusal::SeatTaken(Player(1))))
    );
    assert_plays_on(&mut rig, &[0, 1], |rig| rig.step());
}

#[test]
fn a_packet_that_fails_halfway_changes_nothing_and_is_counted_under_its_reason() {
    let (mut rig, mut tap) = served(Replication::Inputs);
    let now = rig.verified(SERVER);
    // Each opens with an order that is in order.
    let sound = || {
        request(now.back(4))
            .flags(&[1])
            .put(now.0, 12)
            .number(0)
            .flags(&[1])
            .number(1)
            .number(0)
            .order(1)
    };
    let packets = [
        sound().flags(&[1]).number(0).number(0).order(1),
        sound().flags(&[1]).number(1),
        member(now, None, 1, 0, now),
    ];
    packets.into_iter().for_each(|packet| say(&mut rig, &mut tap, packet));
    (0..30).for_each(|_| tap.step_honestly(&mut rig));
    assert_eq!(last_command(&mut rig, SERVER, ROGUE), 0);
    let counts: Vec<_> = rig.session(SERVER).rejections().collect();
    assert_eq!(
        counts,
        [(Reject::Truncated, 1), (Reject::WrongSender, 1), (Reject::ForeignSeat, 1)]
    );
}
