//! From an address and a credential to the first tick.

use std::time::Duration;

use retick::prelude::*;
use retick_netcode::token::{Claims, Secret};
use retick_netcode::{
    BuildError, EndReason, Enquiry, EnquiryError, Event, PlayerDataError, Refusal, Session, Status,
    Wait,
};

use crate::party::*;
use crate::rig::{Builder, Rig, SERVER};

const RULES: Rules = Rules { seed: 77, ticks: 0, has_bots: false };

fn secret() -> Secret {
    Secret::from_bytes([7; 32])
}

fn open(seating: Seating, players: u8) -> Builder<Party> {
    match seating {
        Seating::Peers => Session::peer(party(), RULES).local(0).player_data(&Name(100)),
        Seating::Hosted => Session::server(party(), RULES).local(0).player_data(&Name(100)),
        Seating::Dedicated => Session::server(party(), RULES),
    }
    .seats(SEATS)
    .tick_rate(50)
    .secret(secret())
    .lobby(players)
}

fn join(rig: &mut Rig<Party>, address: u16, host: u16) {
    let invitation = rig.enquire(address, Enquiry::new(&party(), host).secret(secret())).unwrap();
    rig.add(address, invitation.accept(party()).player_data(&Name(address.into())));
}

/// A lobby for three, with all in it and nobody ready.
fn gathered(seating: Seating, seed: u64) -> Rig<Party> {
    let mut rig = rig(seed, 10);
    rig.add(seating.host(), open(seating, 3));
    let guests = if seating == Seating::Dedicated { 11..14 } else { 11..13 };
    guests.for_each(|address| join(&mut rig, address, seating.host()));
    rig.run_until(600, |rig| {
        rig.all(|node| {
            node.is(Status::Lobby)
                && node.session.lobby().filter(|guest| guest.data.is_some()).count() == 3
        })
    });
    rig
}

fn set_all_ready(rig: &mut Rig<Party>) {
    rig.nodes.values_mut().for_each(|node| node.session.set_ready(true));
}

#[test]
fn a_joiner_is_shown_the_terms_and_takes_no_seat_until_it_accepts() {
    for seating in SEATINGS {
        let mut rig = rig(1, 10);
        rig.add(seating.host(), open(seating, 2));
        let terms =
            rig.enquire(11, Enquiry::new(&party(), seating.host()).secret(secret())).unwrap();
        assert_eq!(
            (terms.config, terms.seed, terms.tick_rate, terms.seats),
            (RULES, 77, 50, u16::from(SEATS))
        );
        assert!(
            terms.has_room
                && terms.is_in_lobby
                && terms.shares_addresses == (seating == Seating::Peers)
        );
        rig.run(400);
        let host = rig.node(seating.host());
        assert_eq!(
            (host.session.links().count(), host.session.lobby().count()),
            (0, terms.players.len())
        );
        assert_eq!(
            host.count(|event| matches!(
                event,
                Event::Connected { .. } | Event::Disconnected { .. }
            )),
            0
        );
    }
}

#[test]
fn the_match_starts_together_once_all_are_ready_and_have_loaded() {
    for (seating, seed) in
        SEATINGS.into_iter().flat_map(|seating| (0..8).map(move |seed| (seating, seed)))
    {
        let mut rig = gathered(seating, seed);
        let slow = rig.session(12).local_players().lowest().unwrap();
        set_all_ready(&mut rig);
        rig.session(12).set_ready(false);
        rig.run(200);
        assert!(
            rig.all(|node| node.is(Status::Lobby)
                && node.session.waiting_for() == [(slow, Wait::NotReady)])
        );

        rig.session(12).set_ready(true);
        rig.run_until(120, |rig| rig.node(12).count(|event| *event == Event::AllReady) == 1);
        rig.node(12).is_paused = true;
        rig.run(600);
        assert!(
            rig.all(|node| node.is(Status::Lobby)
                && node.session.waiting_for() == [(slow, Wait::Loading)])
        );

        rig.node(12).is_paused = false;
        rig.start();
        rig.assert_plays_on();
        for node in rig.nodes.values() {
            let joined =
                node.find(
                    |event| if let Event::Joined { tick, .. } = event { Some(*tick) } else { None },
                );
            assert_eq!(
                (joined, node.count(|event| *event == Event::Started)),
                (vec![Tick(1); 3], 1),
                "{seating:?} {seed}"
            );
        }
        assert_eq!(walker(rig.session(11).verified(), slow.0).joined_as, Some(Name(12)));
    }
}

#[test]
fn guests_come_go_and_change_their_minds() {
    for seating in SEATINGS {
        let mut rig = gathered(seating, 3);
        rig.crash(11);
        rig.session(12).leave();
        rig.run(480);
        assert_eq!(rig.crash(12).end_reason(), Some(EndReason::Left));
        assert!(
            rig.all(|node| node.is(Status::Lobby) && node.session.lobby().count() == 1),
            "{seating:?}"
        );

        (21..23).for_each(|address| join(&mut rig, address, seating.host()));
        rig.run_until(600, |rig| {
            rig.all(|node| node.is(Status::Lobby) && node.session.lobby().count() == 3)
        });
        let seat = rig.session(21).local_players().lowest().unwrap();
        rig.session(21).set_player_data(seat, &Name(5)).unwrap();
        rig.run(60);
        let shown = rig.session(22).lobby().find(|guest| guest.player == seat).unwrap();
        assert_eq!(shown.data.unwrap().get(), Some(Name(5)));
        set_all_ready(&mut rig);
        rig.start();
        rig.assert_plays_on();
        assert_eq!(walker(rig.session(22).verified(), seat.0).joined_as, Some(Name(5)));
    }
}

#[test]
fn a_late_comer_is_invited_into_the_running_match_with_its_data() {
    for seating in SEATINGS {
        let mut rig = gathered(seating, 4);
        set_all_ready(&mut rig);
        rig.start();
        rig.run(100);
        join(&mut rig, 30, seating.host());
        rig.start();
        rig.assert_plays_on();
        assert_eq!(walker(rig.session(11).verified(), 3).joined_as, Some(Name(30)));

        let full = rig
            .enquire(31, Enquiry::new(&party(), seating.host()).secret(secret().for_spectators()))
            .unwrap();
        assert!(!full.has_room && !full.is_in_lobby && full.players == Players::first(4));
        rig.add(31, full.watch(party()));
        rig.start();
        rig.assert_plays_on();
        assert_eq!(rig.session(31).verified().player_data(Player(3)), Some(Name(30)));
    }
}

#[test]
fn a_token_is_all_the_credential_that_a_joiner_needs() {
    let mut rig = rig(5, 0);
    rig.add(SERVER, open(Seating::Dedicated, 1).admit_tokens(9, Duration::ZERO));
    let token = secret().issue(Claims {
        match_id: 9,
        seats: Players::only(Player(2)),
        expires_at_unix_s: 99,
        id: 0,
    });
    let invitation = rig.enquire(11, Enquiry::new(&party(), SERVER).token(token)).unwrap();
    rig.add(11, invitation.accept(party()));
    rig.session(11).set_ready(true);
    rig.start();
    rig.assert_plays_on();
    assert_eq!(rig.session(SERVER).verified().players(), Players::only(Player(2)));
}

#[test]
fn an_enquiry_that_cannot_be_answered_says_why() {
    let mut rig = rig(6, 0);
    rig.add(SERVER, open(Seating::Hosted, 2));
    let mut refusal = |game: Party, host, secret| {
        let enquiry = Enquiry::new(&game, host).secret(secret).timeout(Duration::from_secs(2));
        match rig.enquire(11, enquiry).err().unwrap() {
            EnquiryError::Refused(refusal) => Some(refusal),
            error => matches!(error, EnquiryError::TimedOut).then_some(None).unwrap(),
        }
    };
    assert_eq!(refusal(party(), SERVER, Secret::from_bytes([8; 32])), Some(Refusal::Secret));
    assert_eq!(refusal(party().retune(b"2").unwrap(), SERVER, secret()), Some(Refusal::Data));
    assert_eq!(refusal(party(), 55, secret()), None);
}

#[test]
fn settings_past_their_limits_are_refused_by_name() {
    let refusal = |builder: Builder<Party>| builder.start().unwrap_err().to_string();
    assert_eq!(refusal(open(Seating::Hosted, 5)), "lobby is 5: choose from 1 to 4");
    assert_eq!(
        refusal(open(Seating::Peers, 2).player_data(&[0_u8; 129])),
        "the game's player data takes 129 bytes: keep it to 128"
    );
    assert!(matches!(
        Session::client(party(), RULES, SERVER).lobby(2).start(),
        Err(BuildError::NotForThisSession { .. })
    ));

    let mut host = open(Seating::Hosted, 2).start().unwrap();
    assert!(matches!(
        host.set_player_data(Player(0), &[0_u8; 129]),
        Err(PlayerDataError::TooLarge(_))
    ));
    assert_eq!(
        host.set_player_data(Player(1), &Name(1)),
        Err(PlayerDataError::NotLocal(Player(1)))
    );
}
