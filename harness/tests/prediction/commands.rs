//! Commands and their keys: once each, in order, with one verdict.

use retick::mix;
use retick::prelude::*;
use retick_harness::network::{Direction, Link, Outage};
use retick_netcode::Certainty::*;
use retick_netcode::limits::{MAX_COMMAND_BYTES, MAX_COMMANDS_IN_FLIGHT};
use retick_netcode::{CommandError, Event, What};

use crate::pair::{FOE, ME, Pair, SERVED, all_three, both};
use crate::yard::*;

fn confirmed_notes(pair: &Pair<Yard>, player: Player) -> Vec<u32> {
    let confirmed =
        pair.notices(player).filter(|notice| matches!(notice.certainty, Confirmed | Unpredicted));
    confirmed
        .filter_map(
            |it| if let What::Event(Sound::Noted(note)) = it.what { Some(note) } else { None },
        )
        .collect()
}

fn mute_me(pair: &mut Pair<Yard>, ticks: u32) {
    let mut outage = Outage::blackout(0, pair.rig.after(2 * ticks));
    outage.direction = Direction::Send;
    pair.rig.network.disturb(outage);
}

#[test]
fn commands_run_once_and_in_order_through_loss_reordering_and_duplicates() {
    both(|topology| {
        let mut pair = Pair::yard(topology, Link::new(120.0, 0.0, 0.0));
        pair.rig.network.link = Link::new(120.0, 40.0, 30.0);
        pair.rig.network.link.duplicate_percent = 20.0;
        let notes: Vec<u32> = (0..200).collect();
        let keys: Vec<_> = notes
            .iter()
            .map(|&note| pair.order(note as i32 / 2 * 4, ME, Act::Note(note)))
            .collect();
        pair.run_to(480);
        assert_eq!(
            pair.verdicts(ME),
            keys.iter().map(|&key| (key, Verdict::Accepted)).collect::<Vec<_>>()
        );
        assert_eq!(
            [ME, FOE].map(|player| confirmed_notes(&pair, player)),
            [notes.clone(), notes.clone()]
        );
        assert_eq!(pair.notices(ME).filter(|notice| notice.is_news()).count(), 200);
        let folded = notes.iter().fold(0, |all, &note| mix(all, note.into()));
        assert_eq!(pair.me().verified().resource::<Ledger>().notes, folded);
        pair.finish();
    });
}

#[test]
fn a_predicted_spawn_keeps_its_id_and_path_through_unrelated_rollbacks() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 12);
        (0..8).for_each(|tick| _ = pair.order(tick, FOE, Act::Spawn(Seed::default())));
        let key = pair.order(8, ME, Act::Spawn(Seed::moving(Kind::Full, Fx::ONE)));
        pair.run_to(8);
        let (shot, rollbacks) =
            (spawned_by(pair.me().predicted(), key).unwrap(), pair.me().stats().rollbacks);
        pair.watch(40, |frame| {
            assert_eq!(x_of(frame.predicted, shot), (frame.now - 7).into(), "{frame}")
        });
        assert!(pair.me().stats().rollbacks >= rollbacks + 7);
        assert_eq!(spawned_by(pair.me().verified(), key), Some(shot));
        assert_eq!(
            pair.certainties(ME, |notice| notice.source == Some(shot)),
            [Predicted, Confirmed]
        );
        // Only I predicted it, and the foe has it in the same place in the order.
        let tick = pair.tick(20);
        let orders = [0, 1]
            .map(|address| pair.rig.session(address).world_at(tick).unwrap().entities().to_vec());
        assert_eq!((orders[0].len(), &orders[0]), (9, &orders[1]));
        pair.finish();
    });
}

#[test]
fn a_rejection_takes_the_keys_spawns_events_and_dependants_and_nobody_else_hears() {
    all_three(|topology| {
        let mut pair = Pair::leading_by(topology, 12);
        pair.order(0, FOE, Act::Lock(true));
        pair.order(1, FOE, Act::Note(0));
        pair.order(2, FOE, Act::Lock(false));
        let opener = pair.order(1, ME, Act::Spawn(Seed::default()));
        let dependant = pair.order_after(4, opener, Act::Note(1));
        let last = pair.order_after(5, dependant, Act::Spawn(Seed::default()));
        let unrelated = pair.order(6, ME, Act::Note(2));
        pair.watch(30, |frame| {
            let spawns = if frame.known >= 0 {
                0
            } else {
                [1, 5].iter().filter(|&&at| frame.now >= at).count()
            };
            assert_eq!(frame.predicted.entities().len(), spawns, "{frame}");
        });
        let fallen = Verdict::Rejected(Reason::DEPENDENCY);
        let verdicts = [Verdict::Rejected(LOCKED), fallen, fallen, Verdict::Accepted];
        assert_eq!(
            pair.verdicts(ME),
            [opener, dependant, last, unrelated].into_iter().zip(verdicts).collect::<Vec<_>>()
        );
        for key in [opener, dependant, last] {
            assert_eq!(
                pair.certainties(ME, |notice| notice.key == Some(key)),
                [Predicted, Cancelled]
            );
        }
        assert_eq!([ME, FOE].map(|player| confirmed_notes(&pair, player)), [[0, 2], [0, 2]]);
        assert!(
            pair.notices(FOE).all(|notice| matches!(notice.what, What::Event(Sound::Noted(0 | 2))))
        );
        pair.finish();
    });
}

#[test]
fn later_work_under_a_keys_scope_carries_the_key_and_falls_with_it() {
    both(|topology| {
        for (is_locked, settled) in [(false, Confirmed), (true, Cancelled)] {
            let mut pair = Pair::leading_by(topology, 12);
            pair.order(0, FOE, Act::Lock(is_locked));
            let key = pair.order(1, ME, Act::Fuse(5));
            pair.run_to(40);
            let told: Vec<_> =
                pair.notices(ME).map(|it| (it.what, it.certainty, it.tick, it.key)).collect();
            let story = [Predicted, settled].map(|certainty| {
                [What::Event(Sound::Bang), What::Appeared(Kind::Full.prefab())]
                    .map(|what| (what, certainty, pair.tick(6), Some(key)))
            });
            assert_eq!(told, story.concat());
            assert_eq!(
                pair.notices(FOE).filter(|it| it.is_news()).count(),
                if is_locked { 0 } else { 2 }
            );
            pair.finish();
        }
    });
}

#[test]
fn a_late_command_stays_predicted_until_the_server_runs_it() {
    let mut pair = Pair::leading_by(SERVED, 8);
    mute_me(&mut pair, 25);
    let key = pair.order(0, ME, Act::Spawn(Seed::default()));
    pair.order(1, ME, Act::Note(1));
    pair.watch(70, |frame| {
        assert_eq!(spawned_by(frame.predicted, key).is_some(), frame.now >= 0, "{frame}");
        assert_eq!(frame.predicted.resource::<Ledger>().notes != 0, frame.now >= 1, "{frame}");
    });
    assert_eq!(pair.certainties(ME, |_| true), [Predicted, Predicted, Confirmed, Confirmed]);
    assert!(pair.notices(ME).last().unwrap().tick > pair.tick(15));
    pair.finish();
}

#[test]
fn a_command_over_a_second_late_expires_and_takes_its_dependant() {
    let mut pair = Pair::leading_by(SERVED, 8);
    mute_me(&mut pair, 90);
    let key = pair.order(0, ME, Act::Spawn(Seed::default()));
    let dependant = pair.order_after(80, key, Act::Note(1));
    pair.run_to(150);
    assert_eq!(
        pair.verdicts(ME),
        [(key, Verdict::Expired), (dependant, Verdict::Rejected(Reason::DEPENDENCY))]
    );
    assert_eq!(pair.certainties(ME, |_| true), [Predicted, Predicted, Cancelled, Cancelled]);
    assert!(pair.me().predicted().entities().is_empty());
    pair.finish();
}

#[test]
fn leaving_settles_every_key_and_prediction() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 12);
        // The tick of the command is never verified here.
        pair.rig.black_out(0, 1000);
        let key = pair.order(3, ME, Act::Note(1));
        pair.run_to(4);
        pair.me().leave();
        // One of two peers goes on trying to hand its ticks over until the link times out.
        pair.rig.run(pair.rig.frames_per_second * if topology == SERVED { 1 } else { 7 } + 2);
        assert_eq!(pair.verdicts(ME), [(key, Verdict::Expired)]);
        assert_eq!(pair.certainties(ME, |_| true), [Predicted, Cancelled]);
        assert_eq!(pair.me().command(ME, Act::Note(2)), Err(CommandError::NotPlaying));
    });
}

/// Its commands can pass the size limit, and it counts their bytes.
#[derive(Clone)]
struct Post;

impl Game for Post {
    type Config = ();
    type Input = ();
    type Command = [u8; MAX_COMMAND_BYTES + 1];
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("post", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        sim.resource_mut::<u32>();
    }

    fn apply(&self, sim: &mut Sim<Self>, _: Player, letter: &Self::Command) {
        *sim.resource_mut::<u32>() += letter.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    }

    fn tick(&self, _: &mut Sim<Self>) {}
}

#[test]
fn a_command_past_a_limit_is_a_typed_error_and_nothing_queued_is_lost() {
    both(|topology| {
        let mut pair = Pair::new(Post, (), topology, Link::new(100.0, 10.0, 10.0));
        let longest = std::array::from_fn(|index| u8::from(index < MAX_COMMAND_BYTES));
        let mut keys = vec![pair.me().command(ME, longest).unwrap()];
        let too_long = pair.me().command(ME, [1; _]);
        assert_eq!(too_long, Err(CommandError::TooLarge(MAX_COMMAND_BYTES + 1)));
        assert_eq!(pair.me().command(FOE, longest), Err(CommandError::NotLocal(FOE)));
        let unmade = PredictionKey { player: ME, number: 2 };
        assert_eq!(pair.me().command_after(unmade, longest), Err(CommandError::UnknownKey));
        keys.extend((1..MAX_COMMANDS_IN_FLIGHT).map(|_| pair.me().command(ME, longest).unwrap()));
        assert_eq!(pair.me().command(ME, longest), Err(CommandError::TooManyInFlight));

        pair.run_to(240);
        keys.push(pair.me().command(ME, longest).unwrap());
        pair.run_to(300);
        assert_eq!(
            pair.verdicts(ME),
            keys.iter().map(|&key| (key, Verdict::Accepted)).collect::<Vec<_>>()
        );
        assert_eq!(pair.me().verified().resource::<u32>() as usize, keys.len() * MAX_COMMAND_BYTES);
        assert!(!pair.events(FOE).iter().any(|event| matches!(event, Event::Verdict { .. })));
        pair.rig.assert_agreement(Post);
    });
}
