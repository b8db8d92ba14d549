//! Scouts walk in fog, on either side of a wall, and play cards from hands that only they can read.

use retick::prelude::*;
use retick::{Privacy, Sight};

/// A player's scout.
pub const SCOUT: Prefab = Prefab::new("scout");
/// What a flare leaves behind. It lights the ground around it for its owner.
pub const FLARE: Prefab = Prefab::new("flare");

/// How far a scout sees.
pub const SIGHT: Fx = fx!(9);
/// The wall runs along x = 0, this far up and down.
pub const WALL_HALF_LENGTH: Fx = fx!(3);

/// The game.
#[derive(Clone, Copy)]
pub struct Scouts;

/// Where something is.
#[derive(State, Clone, Copy, Debug, Default)]
pub struct Place(#[state(position, blend)] pub Vec2);

/// What a player can do once.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Card {
    /// Jump four steps up.
    Leap,
    /// Drop a light across the wall.
    Flare,
}

/// Only its owner is sent it.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hand(pub List<Card, 3>);

/// Nobody is sent it.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deck(pub List<Card, 32>);

/// What the view hears of.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    /// Told to whoever drew it.
    Drew(Card),
    /// Told to whoever sees the scout.
    Played(Card),
}

impl Game for Scouts {
    type Config = ();
    /// The way to walk.
    type Input = [i8; 2];
    /// The place in the hand of the card to play.
    type Command = u8;
    type Event = News;

    fn id(&self) -> GameId {
        GameId::new("scouts", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        sim.prefab(SCOUT)
            .policy(Policy::PredictedIfOwned)
            .with(Place::default())
            .with(Hand::default());
        sim.keep_private::<Hand>(Privacy::Owner);
        sim.keep_private::<Deck>(Privacy::Server);
        // A client runs this too, but only the server's dice have its key.
        let mut cards: [Card; 32] = core::array::from_fn(|at| [Card::Leap, Card::Flare][at % 2]);
        sim.dice().shuffle(&mut cards);
        *sim.resource_mut() = Deck(List::from_slice(&cards).expect("the deck has room"));
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        let side = if player.0.is_multiple_of(2) { -3 } else { 3 };
        sim.spawn(SCOUT).owner(player).with(Place(vec2(side, 0)));
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        sim.despawn_owned(player);
    }

    fn check(&self, sim: &Sim<Self>, player: Player, slot: &u8) -> Result<(), Reason> {
        let card =
            sim.find_owned::<Hand>(player).and_then(|(_, hand)| hand.0.get(usize::from(*slot)));
        card.map(drop).ok_or(Reason(0))
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, slot: &u8) {
        let Some((scout, &Place(at))) = sim.find_owned(player) else { return };
        let Some(card) =
            sim.get_mut::<Hand>(scout).and_then(|hand| hand.0.remove(usize::from(*slot)))
        else {
            return;
        };
        sim.emit(News::Played(card)).source(scout);
        match card {
            Card::Leap => _ = sim.insert(scout, Place(at + vec2(0, 4))),
            Card::Flare => {
                _ = sim.spawn(FLARE).owner(player).with(Place(vec2(-at.x, at.y + fx!(1))))
            }
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        // A client has no other hand than its own and no deck, so it predicts its own walk and no
        // draw.
        sim.each2(|cx, place: &mut Place, hand: &mut Hand| {
            place.0 += vec2(cx.input()[0].signum(), cx.input()[1].signum()) * fx!(0.1);
            if let Some(player) = cx.owner().filter(|_| !hand.0.is_full())
                && let Some(card) = cx.resource_mut::<Deck>().0.pop()
            {
                hand.0.push(card).expect("the hand has room");
                cx.emit(News::Drew(card)).only_for(player);
            }
        });
    }

    fn see(&self, sight: &mut Sight) {
        let world = sight.world();
        for eye in world.owned_by(sight.player()).filter_map(|entity| world.position_of(entity)) {
            sight.near_where(eye, SIGHT, |_, at| is_clear(eye.truncate(), at.truncate()));
        }
    }
}

/// Whether the line between two points misses the wall.
pub fn is_clear(from: Vec2, to: Vec2) -> bool {
    let crossing = || from.y + (to.y - from.y) * from.x / (from.x - to.x);
    (from.x < Fx::ZERO) == (to.x < Fx::ZERO) || crossing().abs() > WALL_HALF_LENGTH
}
