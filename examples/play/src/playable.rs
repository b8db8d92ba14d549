//! What a match needs to know of each game, with no window: its config, its bots and its scale.

use retick::{Entity, Game, Player, Tick, World, mix};
use retick_arena::Arena;
use retick_brawler::Brawler;
use retick_brawler::party::Party;
use retick_dash::Dash;
use retick_duel::Duel;

use crate::company::{Company, Rematches};
use crate::options::Topology;

pub trait Playable: Game + Clone + Default {
    type Company: Company<Self>;
    /// The number of seats, if the game allows only one.
    const SEATS: Option<u8> = None;
    const TOPOLOGY: Topology = Topology::Server;
    const UNITS_PER_METRE: u8 = 1;
    /// Of the prediction area, unless the player chooses another. 0 is none.
    const AREA_METRES: f64;

    /// The config that the `retick` command makes of the same flags, so that the two can play each
    /// other.
    fn rules(seed: u64, bodies: u16) -> Self::Config;
    fn avatar(world: &World, player: Player) -> Option<Entity>;
    fn bot_input(world: &World, player: Player, tick: Tick, seed: u64) -> Self::Input;
    /// Each depends on the one before.
    fn bot_commands(
        _world: &World,
        _player: Player,
        _tick: Tick,
        _seed: u64,
    ) -> Vec<Self::Command> {
        Vec::new()
    }
}

impl Playable for Arena {
    type Company = Rematches;
    const AREA_METRES: f64 = 9.0;

    fn rules(seed: u64, bodies: u16) -> Self::Config {
        retick_arena::Rules { seed, bodies, ..Default::default() }
    }

    fn avatar(world: &World, player: Player) -> Option<Entity> {
        retick_arena::bot::avatar(world, player)
    }

    fn bot_input(world: &World, player: Player, tick: Tick, seed: u64) -> Self::Input {
        retick_arena::bot::input(world, player, tick, seed)
    }

    fn bot_commands(world: &World, player: Player, tick: Tick, seed: u64) -> Vec<Self::Command> {
        let opener = retick_arena::bot::command(world, player, tick, seed);
        opener.into_iter().chain(opener.as_ref().and_then(retick_arena::bot::follow_up)).collect()
    }
}

impl Playable for Brawler {
    type Company = Party;
    const TOPOLOGY: Topology = Topology::Peer;
    const AREA_METRES: f64 = 0.0;

    fn rules(seed: u64, _bodies: u16) -> Self::Config {
        retick_brawler::Rules { seed, ..Default::default() }
    }

    fn avatar(world: &World, player: Player) -> Option<Entity> {
        retick_brawler::bot::avatar(world, player)
    }

    fn bot_input(world: &World, player: Player, tick: Tick, seed: u64) -> Self::Input {
        retick_brawler::bot::input(world, player, tick, seed)
    }

    fn bot_commands(world: &World, player: Player, tick: Tick, seed: u64) -> Vec<Self::Command> {
        Vec::from_iter(retick_brawler::bot::command(world, player, tick, seed))
    }
}

impl Playable for Dash {
    type Company = Rematches;
    const AREA_METRES: f64 = 24.0;

    fn rules(seed: u64, bodies: u16) -> Self::Config {
        retick_dash::Rules { seed, bodies }
    }

    fn avatar(world: &World, player: Player) -> Option<Entity> {
        retick_dash::bot::avatar(world, player)
    }

    fn bot_input(world: &World, player: Player, tick: Tick, seed: u64) -> Self::Input {
        retick_dash::bot::input(world, player, tick, seed)
    }

    /// The game's own bot is too deadly to be fun. This one holds half of its fire, and its hand
    /// shakes.
    fn bot_commands(world: &World, player: Player, tick: Tick, seed: u64) -> Vec<Self::Command> {
        use retick_dash::{Action, Aim};
        let roll = mix(mix(seed, player.0.into()), tick.0.into());
        // Up to 5.6 degrees either way.
        let shake = (roll >> 8) as i16 / 32;
        let action =
            retick_dash::bot::command(world, player, tick, seed).filter(|_| roll.is_multiple_of(2));
        Vec::from_iter(action.map(|action| match action {
            Action::Fire(aim) => {
                Action::Fire(Aim { yaw: aim.yaw.wrapping_add_signed(shake), ..aim })
            }
            Action::Throw(_) => action,
        }))
    }
}

impl Playable for Duel {
    type Company = Rematches;
    const SEATS: Option<u8> = Some(2);
    const TOPOLOGY: Topology = Topology::Peer;
    const UNITS_PER_METRE: u8 = 100;
    const AREA_METRES: f64 = 0.0;

    fn rules(seed: u64, _bodies: u16) -> Self::Config {
        retick_duel::Rules { seed, ..Default::default() }
    }

    fn avatar(world: &World, player: Player) -> Option<Entity> {
        retick_duel::bot::avatar(world, player)
    }

    fn bot_input(world: &World, player: Player, tick: Tick, seed: u64) -> Self::Input {
        retick_duel::bot::input(world, player, tick, seed)
    }
}
