//! Who gets a seat.

use std::time::Duration;

use retick::{Player, Players};
use retick_harness::network::Link;
use retick_minimal::{Minimal, bot};
use retick_netcode::token::{Claims, ParseError, Secret, Token};
use retick_netcode::{BuildError, EndReason, Event, Refusal, Session, Status};

use crate::fixture::*;
use crate::rig::{self, Rig, SERVER};
use crate::tap::{TAP, Tap};
use crate::targets::game::{Race, Rules};
use crate::targets::tokens::altered;

fn other_secret() -> Secret {
    Secret::from_bytes([43; 32])
}

#[test]
fn tokens_and_the_secret_get_in_over_a_bad_network() {
    let mut rig = guarded();
    rig.network.link = Link::new(100.0, 30.0, 20.0);
    (rig.network.link.duplicate_percent, rig.network.link.corrupt_percent) = (10.0, 5.0);
    rig.add(0, client(SERVER).token(token(2).reveal().parse().unwrap()));
    rig.add(1, client(SERVER).secret(secret()).local(0).max_spectators(1));
    rig.add(
        2,
        spectator(SERVER).token(secret().issue(Claims { seats: Players::NONE, ..claims(0) })),
    );
    rig.add(3, spectator(1).secret(secret()));
    rig.start();
    rig.run(240);
    assert_eq!(rig.session(0).local_players(), Players::only(Player(2)));
    assert!([0, 1, 2, 3].iter().all(|&node| rig.session(node).verified().players().len() == 2));
    rig.assert_agreement(Race);
}

#[test]
fn a_wrong_or_missing_secret_gets_no_seat() {
    let rig = &mut guarded();
    let diallers = [
        client(SERVER),
        client(SERVER).secret(other_secret()),
        client(SERVER).token(other_secret().issue(claims(0))),
        spectator(SERVER),
        spectator(SERVER).secret(other_secret()),
    ];
    for dialler in diallers {
        assert_eq!(refusal_of(rig, SERVER, dialler), Refusal::Secret);
    }
    rig.add(SERVER, server());
    assert_eq!(
        refusal_of(rig, SERVER, client(SERVER).secret(secret())),
        Refusal::Secret,
        "no fall-back to the clear"
    );
}

#[test]
fn peers_with_other_secrets_hear_of_it_at_once_and_give_up_at_their_timeout() {
    let mut rig = rig();
    rig.add(0, peer(0, 1).secret(secret()).connect_timeout(Duration::from_secs(2)));
    rig.add(1, peer(1, 0).secret(other_secret()));
    rig.run(20);
    assert!(rig.node(0).events.contains(&Event::Refused { refusal: Refusal::Secret }));
    assert_eq!(*rig.session(0).status(), Status::Connecting);
    rig.run(120);
    assert_eq!(*rig.session(0).status(), Status::Ended(EndReason::Refused(Refusal::Secret)));
}

#[test]
fn a_token_for_another_match_or_with_other_claims_gets_no_seat() {
    let rig = &mut guarded();
    let elsewhere = secret().issue(Claims { match_id: MATCH_ID + 1, ..claims(0) });
    assert_eq!(
        refusal_of(rig, SERVER, client(SERVER).token(elsewhere)),
        Refusal::TokenForOtherMatch
    );
    // The match, the seats, the expiry, the id and the key in turn.
    for at in [0, 8, 44, 48, 56] {
        let forged = altered(&token(0), |bytes| bytes[at] ^= 2).parse().unwrap();
        assert_eq!(refusal_of(rig, SERVER, client(SERVER).token(forged)), Refusal::Secret);
    }
}

#[test]
fn a_token_expires_by_the_time_that_the_server_is_given_but_its_link_stays_up() {
    let rig = &mut guarded();
    let brief =
        |seat| secret().issue(Claims { expires_at_unix_s: UNIX_TIME_S + 2, ..claims(seat) });
    rig.add(0, client(SERVER).token(brief(0)));
    rig.start();
    rig.run(120);
    assert_eq!(refusal_of(rig, SERVER, client(SERVER).token(brief(1))), Refusal::TokenExpired);
    assert_plays_on(rig, &[SERVER, 0], Rig::step);
}

#[test]
fn a_token_in_use_gets_no_second_link_until_the_first_is_silent() {
    let watching = secret().issue(Claims { seats: Players::NONE, ..claims(0) });
    let diallers: [&dyn Fn() -> _; 2] =
        [&|| client(SERVER).token(token(0)), &|| spectator(SERVER).token(watching.clone())];
    for dialler in diallers {
        let rig = &mut guarded();
        rig.add(0, dialler());
        rig.start();
        assert_eq!(refusal_of(rig, SERVER, dialler()), Refusal::TokenInUse);
        rig.node(0).every_frames = 0;
        rig.add(1, dialler());
        rig.run(120);
        rig.node(0).every_frames = 1;
        rig.run(30);
        assert_eq!((links(rig, SERVER), links(rig, 0), links(rig, 1)), (1, 0, 1));
    }
}

#[test]
fn a_kicked_player_needs_a_new_token() {
    let rig = &mut guarded();
    rig.add(0, client(SERVER).token(token(0)));
    rig.start();
    assert!(rig.session(SERVER).kick(Player(0)));
    assert_eq!(refusal_of(rig, SERVER, client(SERVER).token(token(0))), Refusal::TokenRevoked);
    rig.add(0, client(SERVER).token(secret().issue(Claims { id: 2, ..claims(0) })));
    rig.start();
}

#[test]
fn a_client_with_only_a_token_is_no_way_in_for_spectators() {
    let rig = &mut guarded();
    rig.add(0, client(SERVER).token(token(0)));
    rig.start();
    assert_eq!(refusal_of(rig, 0, spectator(0)), Refusal::Secret);
}

#[test]
fn terms_are_told_only_under_the_secret() {
    let names_the_game =
        |tap: &Tap| tap.seen.iter().any(|(_, bytes)| bytes.windows(4).any(|four| four == b"race"));
    let odd = || Session::client(Race, Rules { finish_tick: 9 }, TAP).seats(SEATS);
    for (is_encrypted, dialler, refusal) in [
        (false, odd(), Refusal::Config),
        (true, odd().secret(secret()), Refusal::Config),
        (true, odd().secret(other_secret()), Refusal::Secret),
    ] {
        let (mut rig, mut tap) = (rig(), Tap::between(0, SERVER));
        rig.add(SERVER, locked(server(), is_encrypted));
        rig.add(0, dialler.connect_timeout(Duration::from_secs(1)));
        tap.run(&mut rig, 70);
        assert_eq!(*rig.session(0).status(), Status::Ended(EndReason::Refused(refusal)));
        assert_eq!(names_the_game(&tap), !is_encrypted);
    }
}

#[test]
fn mistakes_with_secrets_and_tokens_are_typed_errors() {
    let error = |builder: rig::Builder<Race>| builder.start().unwrap_err();
    let granted = BuildError::TokenSeats(claims(1).seats);
    assert_eq!(error(server().admit_tokens(1, Duration::ZERO)), BuildError::NoSecret);
    assert_eq!(error(client(SERVER).token(token(1)).local(2)), granted);
    assert_eq!(error(client(SERVER).token(token(1)).any_seats(1)), granted);
    assert_eq!(error(spectator(SERVER).token(token(1))), granted);
    assert!(matches!(error(peer(0, 1).token(token(0))), BuildError::NotForThisSession { .. }));
    assert_eq!("hunter2".parse::<Secret>().unwrap_err(), ParseError::NotASecret);
    assert_eq!(secret().reveal().parse::<Token>().unwrap_err(), ParseError::NotAToken);
    assert_eq!(
        token(0).reveal().replacen("51", "52", 1).parse::<Token>().unwrap_err(),
        ParseError::DamagedToken
    );
    assert_eq!(format!("{:?}", secret()), "Secret { .. }");
    assert_ne!(Secret::generate().reveal(), Secret::generate().reveal());
}

#[test]
fn a_token_is_keyed_blake2s_of_its_claims() {
    // Python: hashlib.blake2s(b"\x02" + struct.pack("<7Q", 81, 1, 0, 0, 0, 1_800_000_060, 1),
    // key=bytes([42] * 32))
    assert_eq!(
        token(0).reveal()[8 + 112..][..64],
        *"f20ed61c909a0ea72d79c4ea246a85c59cd3e6a5cea477ee40ee02ce981103c9"
    );
}

#[test]
fn an_encrypted_pair_of_peers_stays_under_2100_bytes_a_second() {
    let bytes_per_s = |is_encrypted: bool| {
        let mut rig = Rig::new(1, Link::new(100.0, 0.0, 0.0), |ask| {
            bot::input(ask.world, ask.player, ask.tick, 1)
        });
        for seat in 0..2 {
            let peer = rig::peer(Minimal, Default::default(), seat, 2);
            rig.add(seat.into(), if is_encrypted { peer.secret(secret()) } else { peer });
        }
        rig.run(1200);
        assert!(rig.verified(0).0 > 1170);
        rig.network.traffic(&0).bytes_sent / 20
    };
    let [clear, encrypted] = [false, true].map(bytes_per_s);
    println!("{clear} bytes a second in the clear, {encrypted} encrypted");
    assert!(clear <= 900 && (clear + 700..=2100).contains(&encrypted));
}

#[test]
fn a_spectators_secret_lets_its_holder_watch_and_takes_no_seat() {
    let (rig, watching) = (&mut guarded(), secret().for_spectators().reveal());
    rig.add(0, spectator(SERVER).secret(watching.parse().unwrap()));
    rig.start();
    for player in [client(SERVER), peer(0, 1), server()] {
        assert_eq!(
            player.secret(watching.parse().unwrap()).start().unwrap_err(),
            BuildError::SpectatorSecret
        );
    }
    // Its bytes without their mark are no player's secret either.
    let unmarked: Secret = watching.strip_prefix("watch-").unwrap().parse().unwrap();
    assert_eq!(refusal_of(rig, SERVER, client(SERVER).secret(unmarked.clone())), Refusal::Secret);
    assert_eq!(
        refusal_of(rig, SERVER, client(SERVER).token(unmarked.issue(claims(0)))),
        Refusal::Secret
    );
}

#[test]
fn a_revoked_token_stays_dead_after_more_than_a_thousand_others() {
    let (rig, nth) = (&mut guarded(), |id| {
        secret().issue(Claims {
            seats: Players::NONE,
            id,
            expires_at_unix_s: u64::MAX,
            ..claims(0)
        })
    });
    for batch in 0..35 {
        let numbers = 32 * batch..32 * (batch + 1);
        numbers
            .clone()
            .for_each(|id| rig.add(200 + id as u16 % 32, spectator(SERVER).token(nth(id.into()))));
        rig.run_until(120, |rig| links(rig, SERVER) == 32);
        numbers.for_each(|number| assert!(rig.session(SERVER).kick_spectator(number)));
    }
    for id in [0, 500, 1119] {
        assert_eq!(
            refusal_of(rig, SERVER, spectator(SERVER).token(nth(id))),
            Refusal::TokenRevoked
        );
    }
}

#[test]
fn with_no_secret_a_stranger_gets_no_seat_during_a_hiccup_but_its_own_address_does() {
    for (host, host_address) in [(server(), SERVER), (peer(0, 1), 0)] {
        let again = || if host_address == SERVER { client(SERVER).local(1) } else { peer(1, 0) };
        let mut rig = rig();
        rig.add(host_address, host);
        rig.add(1, again());
        rig.start();
        rig.run(30);
        rig.black_out(1, 54);
        rig.add(9, again());
        rig.run(300);
        assert_eq!(
            *rig.crash(9).session.status(),
            Status::Ended(EndReason::Refused(Refusal::SeatTaken(Player(1))))
        );
        assert_eq!(*rig.session(1).status(), Status::Playing);
        rig.add(1, again());
        rig.run_until(120, |rig| *rig.session(1).status() == Status::Playing);
    }
}

#[test]
fn a_client_with_no_fixed_seat_gets_its_own_back_from_a_full_server() {
    // It comes back at a new address with its key, or at its old one with only the secret.
    for (address, resume_key) in [(9, Some(77)), (2, None)] {
        let mut rig = guarded();
        let anybody = |key: Option<u64>| {
            key.into_iter().fold(client(SERVER).secret(secret()), |it, key| it.resume_key(key))
        };
        (0..4).for_each(|address| rig.add(address, anybody(resume_key.filter(|_| address == 2))));
        rig.start();
        let seats = rig.crash(2).session.local_players();
        rig.add(address, anybody(resume_key));
        rig.run_until(90, |rig| *rig.session(address).status() == Status::Playing);
        assert_eq!(rig.session(address).local_players(), seats);
    }
}

#[test]
fn a_client_that_shows_only_the_secret_at_a_new_address_waits_for_a_silent_seat_to_time_out() {
    let (mut rig, anybody) =
        (guarded(), || client(SERVER).secret(secret()).connect_timeout(Duration::from_secs(30)));
    (0..4).for_each(|address| rig.add(address, anybody()));
    rig.start();
    let seats = rig.crash(2).session.local_players();
    rig.add(9, anybody());
    assert!(rig.run_until(360, |rig| *rig.session(9).status() == Status::Playing) > 290);
    assert_eq!(rig.session(9).local_players(), seats);
}
