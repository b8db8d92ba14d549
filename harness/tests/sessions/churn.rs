//! Seeded matches in which peers crash and come back at random.

use retick::Dice;
use retick::prelude::*;
use retick_netcode::{Minority, Status};

use crate::games::*;
use crate::rig::{Rig, peer};

fn is_playing(rig: &Rig<Purses>, address: u16) -> bool {
    rig.nodes.get(&address).is_some_and(|node| {
        node.session.verified().players().contains(Player(address as u8))
            && *node.session.status() == Status::Playing
    })
}

/// Returns how many peers crashed.
fn play(seed: u64) -> u32 {
    let (mut draws, mut crashes) = (0, 0);
    let mut dice = Dice::new(seed, 0, &mut draws);
    let (seats, window) = (dice.int(3, 8) as u8, [0, 2, 8, 8, 20][dice.below(5) as usize]);
    // Crashes cut nobody off, so peers that play on as a minority must have one outcome too.
    let minority = [Minority::End, Minority::PlayOn][seed as usize % 2];
    let build = |builder: crate::rig::Builder<Purses>| {
        builder.window_ticks(window).timeout(std::time::Duration::from_secs(2)).minority(minority)
    };
    let again = |seat: u8| match minority {
        Minority::End => build(peer(Purses, 0, seat, seats)),
        _ => build(peer(Purses, 0, seat, seats)).rejoin(),
    };
    let mut rig = peers(seed, seats, link(dice.below(200), dice.below(30), 20), build);
    for _ in 0..6 {
        // Short gaps put a crash in the middle of the last one's poll, or of a join.
        let most_frames = [4, 30, 150][dice.below(3) as usize];
        for _ in 0..dice.below(most_frames) {
            let seat = dice.below(8 * u32::from(seats)) as u16;
            rig.nodes
                .get_mut(&seat)
                .map(|node| node.session.command(Player(seat as u8), seed as u8));
            rig.step();
        }
        let seat = dice.below(seats.into()) as u16;
        let staying =
            (0..seats.into()).filter(|&other| other != seat && is_playing(&rig, other)).count();
        if staying > if minority == Minority::End { usize::from(seats / 2) } else { 0 }
            && rig.nodes.remove(&seat).is_some()
        {
            crashes += 1;
        }
        let seat = dice.below(seats.into()) as u16;
        if !rig.nodes.contains_key(&seat) {
            rig.add(seat, again(seat as u8));
        }
    }
    for seat in 0..seats {
        if !rig.nodes.contains_key(&seat.into()) {
            rig.add(seat.into(), again(seat));
        }
    }
    rig.run_until(1800, |rig| {
        (0..seats.into()).all(|seat| {
            is_playing(rig, seat) && rig.session(seat).verified().players() == Players::first(seats)
        })
    });
    let tick = rig.verified(0) + 10;
    rig.run_until(600, |rig| (0..seats.into()).all(|seat| rig.verified(seat) > tick));
    rig.assert_agreement(Purses);
    assert!(rig.nodes.values().all(|node| node.desyncs().is_empty()));
    crashes
}

/// With some of these gaps, the crashes hold the poll up for just under three timeouts.
#[test]
fn a_run_of_crashes_gets_no_sound_peer_dropped_for_holding_the_match_up() {
    let build =
        |builder: crate::rig::Builder<Purses>| builder.timeout(std::time::Duration::from_secs(2));
    for gap_frames in (100..125).step_by(2) {
        let mut rig = peers(1, 7, link(150, 0, 0), build);
        for seat in 4..7 {
            rig.crash(seat);
            rig.run(gap_frames);
        }
        rig.run(300);
        assert!((0..4).all(|seat| is_playing(&rig, seat)), "with gaps of {gap_frames} frames");
        assert_eq!(rig.session(0).verified().players(), Players::first(4));
    }
}

#[test]
fn survivors_always_agree_in_hundreds_of_matches_with_crashes_and_rejoins() {
    let outcomes: Vec<_> =
        (0..400).map(|seed| std::panic::catch_unwind(|| play(seed)).map_err(|_| seed)).collect();
    let failed: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.err()).collect();
    assert!(failed.is_empty(), "the matches of these seeds failed: {failed:?}");
    let crashes: u32 = outcomes.into_iter().flatten().sum();
    assert!(crashes > 1200, "only {crashes} crashes");
}
