//! What a player sees, tick by tick, while the verified world trails behind. The player knows their own
//! commands at once, and the foe's only when they are verified.

use retick::abilities::*;
use retick::engine::{Mode, Occurrence, Order, Record};
use retick::prelude::*;

use crate::fixture::{Bolt, Command, Duel, Mages, whole};

/// 100 ms at 60 Hz.
const LAG: usize = 6;
const ME: Player = Player(0);
const FOE: Player = Player(1);

/// The true records from tick 0 on.
struct Script {
    duel: Duel,
    records: Vec<Record<Mages>>,
}

struct Frame {
    verified: World,
    predicted: World,
    /// What the newest predicted tick told the view, and what the newest verified tick did.
    foreseen: Vec<Occurrence<Cue>>,
    confirmed: Vec<Occurrence<Cue>>,
    is_exact: bool,
}

impl Script {
    fn new(duel: Duel) -> Self {
        Self { records: vec![duel.game.record.clone(); 80], duel }
    }

    fn order(&mut self, tick: usize, player: Player, command: Command) -> &mut Order<Command> {
        let earlier = self.records.iter().flat_map(|it| &it.commands).filter(|it| it.key.player == player);
        let key = PredictionKey { player, number: earlier.count() as u32 + 1 };
        self.records[tick].commands.push_mut(Order { key, after: None, action: Some(command) })
    }

    fn cast(&mut self, tick: usize, ability: &str) -> PredictionKey {
        self.order(tick, ME, self.duel.casting(ability, self.duel.foe)).key
    }

    fn unheard(&mut self, tick: usize, effect: &str, target: Entity) {
        self.order(tick, FOE, self.duel.afflicting(effect, target));
    }

    /// Frame `n` predicts tick `n` from verified tick `n - lag`.
    fn play(&mut self, lag: usize) -> Vec<Frame> {
        let (runner, mut verified) = (&mut self.duel.game.runner, self.duel.game.world.clone());
        runner.policies_mut().set_local(Players::only(ME));
        let frame = |now: usize| {
            let mut confirmed = Vec::new();
            if let Some(tick) = now.checked_sub(lag) {
                runner.step(&mut verified, &self.records[tick], Mode::Verified).unwrap();
                confirmed.extend(runner.occurrences());
            }
            let (mut predicted, mut is_exact) = (verified.clone(), true);
            for record in &self.records[(now + 1).saturating_sub(lag)..=now] {
                let mut known = record.clone();
                known.commands.retain(|order| order.key.player == ME);
                let mode = Mode::Predicted { guessed: Players::only(FOE), held: None };
                is_exact &= runner.step(&mut predicted, &known, mode).unwrap().is_exact;
            }
            Frame {
                verified: verified.clone(),
                predicted,
                foreseen: runner.occurrences().collect(),
                confirmed,
                is_exact,
            }
        };
        (0..self.records.len()).map(frame).collect()
    }

    fn shown(&self, frames: &[Frame], actor: Entity, attribute: &str) -> Vec<i32> {
        frames.iter().map(|frame| whole(self.duel.value_in(&frame.predicted, actor, attribute))).collect()
    }

    /// The verified value, the predicted value and my pending changes.
    fn gauge(&self, frame: &Frame, actor: Entity, attribute: &str) -> (i32, i32, Vec<(PredictionKey, i32)>) {
        let rules = &self.duel.rules;
        let gauge =
            rules.gauge(&frame.verified, &frame.predicted, actor, rules.attribute(attribute).unwrap());
        (
            whole(gauge.verified),
            whole(gauge.predicted),
            gauge.pending(ME).map(|(key, by)| (key, whole(by))).collect(),
        )
    }

    /// All that the rulebook can say of me, and the projectiles.
    fn portrait(&self, world: &World) -> String {
        let Duel { rules, me, .. } = &self.duel;
        let values = ["mana", "max_health", "speed"].map(|name| self.duel.value_in(world, *me, name));
        let tags = ["ability", "combo"].map(|tag| rules.has_tag(world, *me, rules.tag(tag).unwrap()));
        let cooldown = rules.cooldown_ticks(world, *me, rules.ability("bolt").unwrap());
        let effects: Vec<_> =
            rules.effects(world, *me).map(|it| rules.effect_name(it.effect).unwrap()).collect();
        let cues: Vec<_> = rules.running_cues(world, *me).map(|it| rules.cue_name(it).unwrap()).collect();
        let (bolts, foe) = (world.iter::<Bolt>().len(), self.duel.value_in(world, self.duel.foe, "health"));
        format!("{values:?} {tags:?} {cooldown:?} {effects:?} {cues:?} bolts {bolts} foe {foe}")
    }
}

/// Each predicted tick has the hash and the occurrences that its verified twin later has.
fn assert_predicted_exactly(frames: &[Frame], lag: usize) {
    for (tick, (early, late)) in frames.iter().zip(&frames[lag..]).enumerate() {
        assert_eq!(early.predicted.hash(), late.verified.hash(), "tick {tick}");
        assert_eq!(early.foreseen, late.confirmed, "tick {tick}");
        assert!(early.is_exact, "tick {tick} could not be promoted");
    }
}

#[test]
fn an_accepted_ability_shows_whole_on_the_press_and_confirmation_changes_nothing() {
    let mut script = Script::new(Duel::new());
    script.cast(2, "bolt");
    let frames = script.play(LAG);
    let pressed = r#"[90, 550, 10] [true, true] Some(30) ["vigour"] ["cast"] bolts 1 foe 500"#;
    assert_eq!(script.portrait(&frames[2].predicted), pressed);
    let told: Vec<_> = frames[2].foreseen.iter().map(|it| script.duel.tell(it)).collect();
    assert_eq!(told, ["cast Started", "throw Once", "bolt"]);
    assert_predicted_exactly(&frames, LAG);
}

#[test]
fn a_rejected_ability_goes_as_a_unit_and_takes_its_follow_up() {
    let mut script = Script::new(Duel::new());
    script.unheard(1, "stun", script.duel.me);
    let opener = script.cast(2, "bolt");
    let follow_up = script.order(4, ME, script.duel.casting("finisher", script.duel.foe));
    follow_up.after = Some(opener.number);
    let follow_up = follow_up.key;
    let frames = script.play(LAG);

    for (tick, frame) in frames.iter().enumerate().take(20).skip(2) {
        let cooldown = 32 - tick;
        let expected = match tick {
            2..4 => {
                format!(r#"[90, 550, 10] [true, true] Some({cooldown}) ["vigour"] ["cast"] bolts 1 foe 500"#)
            }
            4..7 => format!(r#"[90, 550, 10] [false, false] Some({cooldown}) ["vigour"] [] bolts 1 foe 470"#),
            _ => r#"[100, 500, 10] [false, false] Some(0) ["stun"] ["stars"] bolts 0 foe 500"#.into(),
        };
        assert_eq!(script.portrait(&frame.predicted), expected, "tick {tick}");
    }
    let verdicts = [opener, follow_up].map(|key| frames[20].verified.verdict(key));
    assert_eq!(
        verdicts,
        [Refusal::Blocked.into(), Reason::DEPENDENCY].map(|why| Some(Verdict::Rejected(why)))
    );
    assert!(frames.iter().flat_map(|frame| &frame.confirmed).all(|it| it.key.unwrap().player == FOE));
}

#[test]
fn a_pending_cost_is_a_change_on_top_of_whatever_is_verified() {
    for (rejected, settled) in [(false, 40), (true, 50)] {
        let mut script = Script::new(Duel::new());
        let me = script.duel.me;
        script.unheard(0, "drain", me);
        if rejected {
            script.unheard(2, "stun", me);
        }
        let key = script.cast(3, "bolt");
        for (tick, frame) in script.play(LAG).iter().enumerate().skip(3) {
            let expected = match tick {
                3..6 => (100, 90, vec![(key, -10)]),
                6..8 => (50, 40, vec![(key, -10)]),
                8 if !rejected => (50, 40, vec![(key, -10)]),
                _ => (settled, settled, vec![]),
            };
            assert_eq!(script.gauge(frame, me, "mana"), expected, "tick {tick}");
        }
    }
}

#[test]
fn damage_predicted_on_a_relay_target_is_held_until_its_verdict() {
    for (rejected, settled) in [(false, 440), (true, 470)] {
        let mut script = Script::new(Duel::new());
        let Duel { me, foe, .. } = script.duel;
        script.duel.game.runner.policies_mut().set(foe, Some(Policy::Relay));
        script.unheard(0, "hit", foe);
        if rejected {
            script.unheard(3, "stun", me);
        }
        let key = script.cast(3, "strike");
        for (tick, frame) in script.play(LAG).iter().enumerate().skip(3) {
            let expected = match tick {
                3..6 => (500, 470, vec![(key, -30)]),
                6..9 => (470, 440, vec![(key, -30)]),
                _ => (settled, settled, vec![]),
            };
            assert_eq!(script.gauge(frame, foe, "health"), expected, "tick {tick}");
        }
    }
}

#[test]
fn a_frozen_actors_effects_wait_for_verified_ticks() {
    let mut script = Script::new(Duel::new());
    let foe = script.duel.foe;
    script.duel.game.runner.policies_mut().set(foe, Some(Policy::Relay));
    script.order(0, ME, script.duel.afflicting("poison", foe));
    let frames = script.play(LAG);
    let bites = |tick: usize| (tick.saturating_sub(LAG) / 4).min(3) as i32;
    assert_eq!(
        script.shown(&frames, foe, "health"),
        (0..80).map(|tick| 500 - 5 * bites(tick)).collect::<Vec<_>>()
    );
}

#[test]
fn each_unsettled_key_has_its_own_pending_change() {
    let mut script = Script::new(Duel::new());
    let (me, keys) = (script.duel.me, [script.cast(0, "dash"), script.cast(2, "fireball")]);
    let frames = script.play(LAG);
    assert_eq!(script.gauge(&frames[2], me, "mana"), (100, 50, vec![(keys[0], -10), (keys[1], -40)]));
    assert_eq!(script.gauge(&frames[2], me, "speed"), (10, 15, vec![(keys[0], 5)]));
    assert_eq!(script.gauge(&frames[3], me, "speed"), (10, 10, vec![]));
    assert_eq!(script.gauge(&frames[6], me, "mana"), (90, 50, vec![(keys[1], -40)]));
}

#[test]
fn an_effect_that_is_over_before_its_verdict_leaves_the_right_state_either_way() {
    for (rejected, mana) in [(false, 90), (true, 100)] {
        let mut script = Script::new(Duel::new());
        let me = script.duel.me;
        if rejected {
            script.unheard(0, "stun", me);
        }
        script.cast(0, "dash");
        let frames = script.play(LAG);
        assert_eq!(script.shown(&frames, me, "speed"), [&[15; 3][..], &[10; 77]].concat());
        assert_eq!(script.shown(&frames, me, "mana"), [&[90; LAG][..], &[mana; 80 - LAG]].concat());
    }
}

#[test]
fn an_effect_whose_requirement_was_mispredicted_is_undone_though_the_ability_stands() {
    let mut duel = Duel::new();
    let foe = duel.foe;
    duel.edit(|rules, sim, _| rules.apply(sim, foe, rules.effect("soak").unwrap())).unwrap();
    let mut script = Script::new(duel);
    script.unheard(0, "dry", foe);
    let key = script.cast(0, "strike");
    let frames = script.play(LAG);
    assert_eq!(script.shown(&frames, foe, "health"), [&[420; LAG][..], &[470; 80 - LAG]].concat());
    assert_eq!(frames[LAG].verified.verdict(key), Some(Verdict::Accepted));
    assert_eq!((frames[0].foreseen.len(), frames[LAG].confirmed.len()), (2, 1));
}

#[test]
fn removing_a_slow_and_a_poisons_ticks_are_predicted_exactly() {
    let mut duel = Duel::new();
    ["slow", "poison"].iter().for_each(|effect| _ = duel.apply(effect).unwrap());
    let mut script = Script::new(duel);
    script.cast(9, "purge");
    let (frames, me) = (script.play(LAG), script.duel.me);
    assert_eq!(script.shown(&frames, me, "speed"), [&[6; 9][..], &[10; 71]].concat());
    assert_eq!(script.shown(&frames, me, "health"), [&[500; 3][..], &[495; 4], &[490; 73]].concat());
    assert_predicted_exactly(&frames, LAG);
}

#[test]
fn two_ten_percent_buffs_on_500_are_600_throughout() {
    let mut duel = Duel::new();
    duel.apply("vigour").unwrap();
    let mut script = Script::new(duel);
    script.cast(0, "bolt");
    let frames = script.play(LAG);
    assert_eq!(script.shown(&frames, script.duel.me, "max_health"), [600; 80]);
}

#[test]
fn an_ability_held_down_casts_as_often_at_20_ms_as_at_200() {
    for lag in [1, 12] {
        let mut script = Script::new(Duel::new());
        (0..60).for_each(|tick| _ = script.cast(tick, "dash"));
        let frames = script.play(lag);
        assert_eq!(script.gauge(&frames[79], script.duel.me, "mana"), (100 - 9 * 10, 10, vec![]));
        assert_predicted_exactly(&frames, lag);
    }
}

#[test]
fn a_verified_only_calculation_waits_and_costs_only_its_own_tick_its_promotion() {
    let mut script = Script::new(Duel::new());
    let foe = script.duel.foe;
    script.order(2, ME, script.duel.afflicting("critical", foe));
    let frames = script.play(LAG);
    let health = script.shown(&frames, foe, "health");
    assert_eq!(health[..8], [500; 8]);
    assert!(health[8..].iter().all(|&it| it == health[8] && (351..=400).contains(&it)));
    assert!(frames.iter().enumerate().all(|(tick, frame)| frame.is_exact != (2..8).contains(&tick)));
}

#[test]
fn a_later_steps_projectile_keeps_its_id_when_an_earlier_cast_falls() {
    let mut script = Script::new(Duel::new());
    script.unheard(19, "stun", script.duel.me);
    script.cast(20, "fireball");
    let key = script.cast(41, "fireball");
    let frames = script.play(30);
    let bolts =
        |world: &World| world.iter::<Bolt>().map(|(bolt, _)| (bolt, world.key_of(bolt))).collect::<Vec<_>>();
    let (predicted, verified) = (bolts(&frames[44].predicted), bolts(&frames[79].verified));
    assert_eq!((predicted.len(), predicted[1].1), (2, Some(key)));
    assert_eq!(verified, predicted[1..]);
}
