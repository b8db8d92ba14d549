//! Matches of more than 64 seats.

use std::time::Duration;

use retick::prelude::*;
use retick::{Misuse, Sandbox};
use retick_harness::network::Link;
use retick_netcode::replay::Replay;
use retick_netcode::token::{Claims, Secret, Token};
use retick_netcode::{CommandError, Event, Replication, Session};

use crate::masque::*;
use crate::rig::{Rig, SERVER};

/// The seats on both sides of each word of a set, and the one that is the server's in a small
/// match.
const SEATS: [u8; 6] = [0, 63, 64, 128, 199, 255];

fn crowd(seats: u16, replication: Replication) -> (Rig<Masque>, Vec<u8>) {
    let (mut rig, secret) =
        (Rig::new(3, Link::new(100.0, 0.0, 2.0), |_| 1), Secret::from_bytes([1; 32]));
    let server = Session::server(Masque(None), APART).seats(seats).replication(replication);
    rig.add(SERVER, server.secret(secret.clone()).admit_tokens(1, Duration::ZERO));
    let taken: Vec<_> = SEATS.into_iter().filter(|&seat| u16::from(seat) < seats).collect();
    for &seat in &taken {
        let claims = Claims {
            match_id: 1,
            seats: Players::only(Player(seat)),
            expires_at_unix_s: 99,
            id: 0,
        };
        let token: Token = secret.issue(claims).reveal().parse().unwrap();
        rig.add(
            seat.into(),
            Session::client(Masque(None), APART, SERVER)
                .seats(seats)
                .token(token)
                .player_data(&seat),
        );
    }
    rig.start();
    (rig, taken)
}

#[test]
fn every_seat_up_to_256_plays_talks_and_is_replayed() {
    for (seats, replication) in
        [(256, Replication::Inputs), (256, Replication::Visible), (200, Replication::State)]
    {
        let (mut rig, taken) = crowd(seats, replication);
        for &seat in &taken {
            rig.session(seat.into()).command(Player(seat), Move::Spark).unwrap();
            rig.session(seat.into()).broadcast(&[seat]).unwrap();
        }
        rig.run(90);
        for &seat in &taken {
            let node = rig.node(seat.into());
            let mut heard = node.find(|it| {
                if let Event::Message(it) = it { Some([it.from.0, it.bytes[0]]) } else { None }
            });
            heard.sort_unstable();
            assert!(
                heard.into_iter().eq(taken.iter().filter(|&&it| it != seat).map(|&it| [it; 2])),
                "{seats} {seat}"
            );
            let (world, player) = (node.session.verified(), Player(seat));
            assert!(world.players().iter().eq(taken.iter().copied().map(Player)));
            assert_eq!(
                (world.owned_by(player).count(), world.player_data(player)),
                (2, Some(seat))
            );
        }
        let replay: Replay<Masque> = rig.session(SERVER).instant_replay(100);
        assert_eq!(replay.header().seats, seats);
        assert_eq!(
            replay.verify(Masque(None)).unwrap().hash(),
            rig.session(SERVER).verified().hash()
        );
    }
}

#[test]
fn the_server_has_a_seat_that_no_player_can() {
    let (mut rig, _) = crowd(200, Replication::Inputs);
    let (own, server) = (Player(255), rig.session(SERVER));
    assert_eq!(server.verified().server(), Some(own));
    assert_eq!(
        server.command(Player::SERVER, Move::Draw),
        Err(CommandError::NotLocal(Player::SERVER))
    );
    let key = server.command(own, Move::Draw).unwrap();
    rig.session(64).send_message(own, b"up").unwrap();
    rig.run(30);
    assert_eq!(rig.session(0).verified().verdict(key), Some(Verdict::Accepted));
    assert_eq!(
        rig.node(SERVER).find(|it| if let Event::Message(it) = it { Some(it.from) } else { None }),
        [Player(64)]
    );

    let (mut rig, _) = crowd(256, Replication::Inputs);
    assert_eq!(rig.session(SERVER).command(own, Move::Draw), Err(CommandError::NotLocal(own)));
}

#[test]
fn a_game_has_to_ask_for_more_seats_and_to_store_them_whole() {
    #[derive(State, Clone, Copy, Default)]
    struct Voters(Option<Players>);
    struct Poll<const MOST: u16>;
    impl<const MOST: u16> Game for Poll<MOST> {
        type Config = ();
        type Input = ();
        type Command = ();
        type Event = ();
        const MAX_SEATS: u16 = MOST;
        fn id(&self) -> GameId {
            GameId::new("poll", 1)
        }
        fn setup(&self, (): &(), sim: &mut Sim<Self>) {
            sim.resource_mut::<Voters>();
        }
        fn tick(&self, _: &mut Sim<Self>) {}
    }
    assert_eq!(Sandbox::new(Poll::<64>, (), 65).world.seats(), 64);
    assert_eq!(Sandbox::new(Poll::<256>, (), 64).run(1), Ok(()));
    assert_eq!(Sandbox::new(Poll::<256>, (), 65).run(1), Err(Misuse::TooManySeatsFor("Voters")));
    let error = |seats: i32| {
        Session::<_, u16>::server(Masque(None), APART).seats(seats).start().unwrap_err().to_string()
    };
    assert!([257, -1].map(error).iter().all(|error| error.ends_with("choose from 1 to 256")));
}
