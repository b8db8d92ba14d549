//! The brawler's rules, played in a sandbox.

use retick::abilities::Refusal;
use retick::prelude::*;
use retick::{PlayerData, Sandbox, State, What};
use retick_brawler::*;
use retick_physics::d2::Body;
use retick_physics::fighting::Dpad;

struct Brawl(Sandbox<Brawler>);

impl Brawl {
    /// With a fighter standing at each x on the island. The first faces right.
    fn at(places: &[Fx]) -> Self {
        let mut brawl =
            Self(Sandbox::new(Brawler::default(), Rules::default(), places.len() as u8));
        brawl.run(1);
        (0..).zip(places).for_each(|(seat, &x)| brawl.put(seat, vec2(x, fx!(0.81))));
        brawl.run(1);
        brawl
    }

    fn entity(&self, seat: u8) -> Entity {
        bot::avatar(&self.0.world, Player(seat)).unwrap()
    }

    fn put(&mut self, seat: u8, at: Vec2) {
        let entity = self.entity(seat);
        self.0.edit(|sim| sim.get_mut::<Body>(entity).unwrap().position = at).unwrap();
    }

    fn place(&self, entity: Entity) -> Vec2 {
        self.0.world.get::<Body>(entity).unwrap().position
    }

    fn fighter(&self, seat: u8) -> Fighter {
        *self.0.world.get(self.entity(seat)).unwrap()
    }

    fn bout(&self) -> Bout {
        self.0.world.resource()
    }

    fn vitals(&self, seat: u8) -> [i32; 2] {
        let Vitals { health, guard } = self.0.game().vitals(&self.0.world, self.entity(seat));
        [health, guard].map(Fx::round_int)
    }

    fn run(&mut self, ticks: u32) -> Vec<Event> {
        let heard = (0..ticks).flat_map(|_| self.0.step().unwrap());
        heard
            .filter_map(|it| if let What::Event(event) = it.what { Some(event) } else { None })
            .collect()
    }

    fn tap(&mut self, seat: u8, buttons: u8) {
        self.0.set_input(Player(seat), Pad { buttons, ..Pad::default() });
        self.run(1);
        self.0.set_input(Player(seat), Pad::default());
    }

    fn try_skill(&mut self, seat: u8, skill: Skill) -> Option<Verdict> {
        let key = self.0.command(Player(seat), skill);
        self.run(1);
        self.0.world.verdict(key)
    }
}

#[test]
fn one_smash_hits_two_fighters_once_each_and_stops_all_three() {
    let mut brawl = Brawl::at(&[fx!(-6), fx!(-5), fx!(-4.5), fx!(6)]);
    brawl.tap(0, Pad::SMASH);
    assert_eq!(brawl.run(15).len(), 2);
    let (paces, held) = (
        [0, 1, 2, 3].map(|seat| brawl.0.world.pace_of(brawl.entity(seat))),
        brawl.place(brawl.entity(1)),
    );
    assert_eq!(paces, [0, 0, 0, 1].map(Fx::from));
    assert!(brawl.run(8).is_empty() && brawl.place(brawl.entity(1)) == held);
    assert!(brawl.run(20).is_empty() && brawl.place(brawl.entity(1)).x > held.x + fx!(3));
    assert_eq!([0, 1, 2, 3].map(|seat| brawl.vitals(seat)[0]), [100, 82, 82, 100]);
}

#[test]
fn the_lift_takes_a_fighter_from_the_island_holds_them_through_hit_stop_and_lets_them_drop() {
    let mut brawl = Brawl::at(&[Fx::ZERO]);
    let world = &brawl.0.world;
    let lift = *world.entities().iter().find(|&&it| world.prefab_of(it) == Some(LIFT)).unwrap();
    let me = brawl.entity(0);
    while brawl.place(lift).y > fx!(-0.3) {
        brawl.run(1);
    }
    while brawl.place(lift).y < Fx::HALF {
        brawl.run(1);
    }
    brawl.0.edit(|sim| sim.clock_of(me).unwrap().stop_for(30)).unwrap();
    for _ in 0..60 {
        brawl.run(1);
        assert!((brawl.place(me).y - brawl.place(lift).y - fx!(0.91)).abs() < fx!(0.001));
    }
    brawl.0.set_input(Player(0), Pad { dpad: Dpad { down: true, ..Dpad::default() }, buttons: 0 });
    brawl.run(40);
    assert!(brawl.fighter(0).is_grounded && brawl.place(me).y < Fx::ONE);
}

#[test]
fn a_shield_takes_blows_until_it_is_spent_or_its_time_is_up() {
    let mut brawl = Brawl::at(&[fx!(-6), fx!(-5)]);
    brawl.try_skill(1, Skill::Shield);
    brawl.tap(0, Pad::JAB);
    assert!(matches!(brawl.run(18)[..], [Event::Blocked(_)]));
    assert_eq!((brawl.vitals(1), brawl.fighter(1).action), ([100, 15], Action::Idle));
    brawl.tap(0, Pad::SMASH);
    assert!(matches!(brawl.run(18)[..], [Event::Hit(_)]));
    assert_eq!(brawl.vitals(1), [97, 0]);
    brawl.run(40);
    brawl.try_skill(0, Skill::Shield);
    assert_eq!([49, 1].map(|ticks| (brawl.run(ticks), brawl.vitals(0)[1]).1), [20, 0]);
}

#[test]
fn a_lunge_rushes_and_then_waits_for_its_cooldown() {
    let mut brawl = Brawl::at(&[fx!(-6)]);
    assert_eq!(brawl.try_skill(0, Skill::Lunge), Some(Verdict::Accepted));
    brawl.run(118);
    assert!(brawl.place(brawl.entity(0)).x > fx!(-3.5));
    assert_eq!(
        brawl.try_skill(0, Skill::Lunge),
        Some(Verdict::Rejected(Refusal::OnCooldown.into()))
    );
    assert_eq!(brawl.try_skill(0, Skill::Lunge), Some(Verdict::Accepted));
}

#[test]
fn a_ring_out_costs_a_life_and_the_last_ends_the_match() {
    let mut brawl = Brawl::at(&[fx!(-6), fx!(6)]);
    for lives in [2, 1] {
        brawl.put(1, vec2(20, 0));
        assert!(matches!(brawl.run(61)[..], [Event::RingOut(_, None), Event::Returned(_)]));
        assert_eq!(
            (brawl.bout().score(Player(1)).unwrap().lives, brawl.0.world.finished_at()),
            (lives, None)
        );
    }
    brawl.put(1, vec2(20, 0));
    brawl.run(1);
    assert_eq!(
        (brawl.bout().winner, brawl.0.world.finished_at()),
        (Some(Player(0)), Some(brawl.0.world.tick()))
    );
    let result = brawl.bout();
    brawl.put(0, vec2(20, 0));
    brawl.run(70);
    assert_eq!(brawl.bout(), result, "nothing counts after the end");
    brawl.0.record.restart = Some(Rules { lives: 1, ..Rules::default() });
    brawl.run(2);
    assert_eq!(brawl.bout().scores().map(|(_, score)| score.lives).collect::<Vec<_>>(), [1, 1]);
    (0..2).for_each(|seat| brawl.put(seat, vec2(20, 0)));
    brawl.run(1);
    assert!(brawl.0.world.finished_at().is_some() && brawl.bout().winner.is_none(), "a draw");
}

#[test]
fn leaving_forfeits_and_coming_back_gains_no_life() {
    let mut brawl = Brawl::at(&[fx!(-6), fx!(6), fx!(4)]);
    brawl.put(1, vec2(20, 0));
    brawl.run(1);
    let seat = |brawl: &mut Brawl, seats: &[u8]| {
        brawl.0.record.players = seats.iter().copied().map(Player).collect();
        brawl.run(1);
    };
    seat(&mut brawl, &[0, 2]);
    seat(&mut brawl, &[0, 1, 2]);
    assert_eq!(brawl.bout().score(Player(1)), Some(Score { lives: 2, ring_outs: 0, out_at: None }));
    seat(&mut brawl, &[0, 1]);
    seat(&mut brawl, &[1]);
    assert_eq!(brawl.bout().winner, Some(Player(1)));
    assert_eq!(
        brawl.bout().standings().iter().map(|(player, _)| player.0).collect::<Vec<_>>(),
        [1, 0, 2]
    );
}

#[test]
fn four_bots_fight_to_a_finish_mostly_by_knocking_each_other_off() {
    let mut game = Sandbox::new(Brawler::default(), Rules::default(), 4);
    while game.world.finished_at().is_none() {
        let tick = game.world.tick() + 1;
        for player in Players::first(4) {
            game.set_input(player, bot::input(&game.world, player, tick, 1));
            bot::command(&game.world, player, tick, 1).map(|skill| game.command(player, skill));
        }
        game.step().unwrap();
        assert!(tick.0 < 60 * 600, "no end in ten minutes");
    }
    assert!(
        game.world.resource::<Bout>().scores().map(|(_, score)| score.ring_outs).sum::<u16>() > 5
    );
}

impl Brawl {
    /// Two fighters who have brought these profiles.
    fn between(rules: Rules, profiles: [Profile; 2]) -> Self {
        let mut brawl = Self(Sandbox::new(Brawler::default(), rules, 2));
        (0..).zip(profiles).for_each(|(seat, profile)| brawl.bring(seat, profile));
        brawl.run(1);
        brawl
    }

    fn bring(&mut self, seat: u8, profile: Profile) {
        self.0.record.player_data.push((Player(seat), PlayerData::new(&profile).unwrap()));
    }

    /// The speed at which a jab from seat 0 throws seat 1.
    fn launch_speed(&mut self) -> Fx {
        [(0, -6), (1, -5)].into_iter().for_each(|(seat, x)| self.put(seat, vec2(x, fx!(0.81))));
        self.run(1);
        self.tap(0, Pad::JAB);
        assert!(matches!(self.run(5)[..], [Event::Hit(_)]));
        self.fighter(1).velocity.x
    }
}

fn named(name: &str) -> Profile {
    Profile { name: name.parse().unwrap(), ..Profile::default() }
}

#[test]
fn the_build_that_a_player_brings_sets_how_fast_they_run_and_how_far_they_fly() {
    // A jab launches at 4 m/s, and 1.1 times that once it has taken 5 health.
    for (build, run_speed, launch_speed) in [
        (Build::Even, fx!(7), fx!(4.4)),
        (Build::Swift, fx!(8.5), fx!(5.176)),
        (Build::Heavy, fx!(5.75), fx!(3.667)),
    ] {
        let mut brawl =
            Brawl::between(Rules::default(), [Profile { build, ..Profile::default() }; 2]);
        assert!((brawl.launch_speed() - launch_speed).abs() < fx!(0.001));
        brawl.0.set_input(
            Player(0),
            Pad { dpad: Dpad { right: true, ..Dpad::default() }, buttons: 0 },
        );
        brawl.run(30);
        assert_eq!(brawl.fighter(0).velocity.x, run_speed);
    }
}

#[test]
fn wins_outlast_a_rematch_and_do_not_pass_to_another_who_takes_the_seat() {
    let rules = Rules { lives: 1, ..Rules::default() };
    let mut brawl = Brawl::between(rules, [named("Red"), named("Blue")]);
    let score = |brawl: &Brawl| [0, 1].map(|seat| wins(&brawl.0.world, Player(seat)));
    for (loser, expected) in [(1, [1, 0]), (0, [1, 1]), (1, [2, 1])] {
        brawl.put(loser, vec2(20, 0));
        brawl.run(1);
        brawl.0.record.restart = Some(rules);
        brawl.run(2);
        assert_eq!((score(&brawl), brawl.0.world.finished_at()), (expected, None));
    }
    brawl.bring(0, named("Green"));
    brawl.run(1);
    assert_eq!(score(&brawl), [0, 1]);
}

#[test]
fn with_stand_ins_a_bot_fights_on_for_one_who_drops_out() {
    let mut brawl =
        Brawl::between(Rules { has_stand_ins: true, ..Rules::default() }, Default::default());
    let fighter = brawl.entity(1);
    brawl.0.record.players = Players::first(1);
    assert!(brawl.run(600).iter().any(|event| matches!(event, Event::Hit(_))));
    assert_eq!(
        (brawl.0.world.bots(), brawl.0.world.finished_at()),
        (Players::only(Player(1)), None)
    );
    brawl.0.record.players = Players::first(2);
    brawl.run(1);
    assert_eq!((brawl.0.world.bots(), brawl.entity(1)), (Players::NONE, fighter));
}

#[test]
fn tuning_is_reloaded_in_a_match_and_bad_tuning_is_refused_by_name() {
    let mut brawl = Brawl::between(Rules::default(), Default::default());
    let (id, text) =
        (brawl.0.game().id(), String::from_utf8(brawl.0.game().tuning().to_vec()).unwrap());
    let respelt =
        format!("\u{feff}# A comment.\n{text}").replace("\r\n", "\n").replace('\n', "\r\n");
    assert_eq!(brawl.0.game().retune(respelt.as_bytes()).unwrap().id(), id);
    for (old, new, cause) in [
        ("weight = 1 ", "weight = 0 ", "even.weight is 0"),
        ("[4, 3]", "[4000, 3]", "blows.jab.launch is 4000"),
        ("jab =", "jap =", "jab"),
        ("run_speed = 7", "run_speed = 7.5", "line 2: 7.5 was read as a float"),
        ("run_speed = 7", "run_sped = 7", "run_sped"),
    ] {
        let said =
            brawl.0.reload_tuning(text.replace(old, new).as_bytes()).unwrap_err().to_string();
        assert!(said.contains(cause), "{said}");
    }
    brawl.0.reload_tuning(text.replace("[4, 3]", "[10, 3]").as_bytes()).unwrap();
    assert_ne!(brawl.0.game().id(), id);
    assert!((brawl.launch_speed() - fx!(11)).abs() < fx!(0.001));
}

#[test]
fn a_name_is_one_short_line_whatever_bytes_another_machine_sends() {
    assert_eq!(" Zoë 山田 ".parse::<Name>().unwrap().to_string(), "Zoë 山田");
    for bad in ["thirteen long", "two\nlines", "\u{1b}[2J", "a\u{202e}b"] {
        assert_eq!(bad.parse::<Name>(), Err(NameError));
    }
    let mut sent = Vec::new();
    List::<u8, 48>::from_slice(b"\x1b[2J\n\xffand on and on").unwrap().append_to(&mut sent);
    assert_eq!(Name::decode(&sent).unwrap().to_string(), "?[2J?\u{fffd}and on");
}
