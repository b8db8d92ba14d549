//! Who is in the match on a tick: people, with what they have brought, and bots.

use super::edition::Edition;
use super::{Game, SeatInput, Sim, Stage};
use crate::State;
use crate::state::PlayerData;
use crate::state::ids::{Player, Players};
use crate::world::World;
use crate::world::builtin::{CROWD, Crowd, OCCUPANTS, Occupant};

/// A record's word on the people.
#[derive(Clone, Copy)]
pub(crate) struct Attendance<'a> {
    pub humans: Players,
    /// Those of them who were not here on the last tick, in this match or the one that it replaced.
    pub newcomers: Players,
    pub data: &'a [(Player, PlayerData)],
}

impl<'a> Attendance<'a> {
    /// `None` on the usual tick, on which every seat has the person that it had, and no news.
    #[inline]
    pub fn of(world: &World, players: &Players, data: &'a [(Player, PlayerData)]) -> Option<Self> {
        let all = world.all_seats().bits();
        let is_usual = world.seats() <= u16::from(Player::MAX_SEATS)
            && world.header.players.bits() & players.bits() == all
            && world.is_unused(OCCUPANTS)
            && data.is_empty();
        (!is_usual).then(|| Self::in_full(world, players, data))
    }

    pub fn in_full(world: &World, players: &Players, data: &'a [(Player, PlayerData)]) -> Self {
        let humans = players.intersection(world.all_seats());
        Self { humans, newcomers: humans.without(world.humans()), data }
    }
}

impl<G: Game> Sim<G> {
    /// Gives each seat its input, and runs `leave` and `join`.
    #[inline]
    pub(crate) fn seat(
        &mut self,
        game: &G,
        attendance: Option<&Attendance>,
        inputs: &[SeatInput<G::Input>],
    ) {
        self.inputs.iter_mut().zip(inputs).for_each(|(held, given)| *held = *given);
        if let Some(&attendance) = attendance {
            self.change_seats(game, attendance);
        }
    }

    fn change_seats(&mut self, game: &G, attendance: Attendance) {
        let (before, humans) = (self.players(), attendance.humans);
        for player in self.all_seats().without(humans) {
            self.inputs[player.index()] = SeatInput::default();
        }
        self.stage.take_player_data(attendance);
        let mut bots = Players::NONE;
        // Before `set_players`, so that `stand_in` sees the roster of the last tick.
        for player in self.all_seats().without(humans) {
            if let Some(input) = game.stand_in(self, player) {
                self.inputs[player.index()].input = game.sanitize(input);
                bots.insert(player);
            }
        }
        self.stage.set_players(humans, bots);
        let now = self.players();
        before.without(now).iter().for_each(|player| game.leave(self, player));
        now.without(before).iter().for_each(|player| game.join(self, player));
    }
}

impl Stage {
    /// A finished match runs none of the game, so only the roster follows the people.
    pub(crate) fn seat_after_finish(&mut self, attendance: Attendance) {
        if Edition::of(&self.world).seats_after_finish {
            self.take_player_data(attendance);
            self.set_players(attendance.humans, self.bots().without(attendance.humans));
        }
    }

    #[inline]
    fn take_player_data(&mut self, Attendance { humans, newcomers, data }: Attendance) {
        for player in newcomers {
            self.edit_occupant(player, |seat| seat.data = None);
        }
        for &(player, data) in data.iter().filter(|(player, _)| humans.contains(*player)) {
            self.edit_occupant(player, |seat| seat.data = Some(data));
        }
    }

    #[inline]
    fn set_players(&mut self, humans: Players, bots: Players) {
        let before = self.bots();
        for player in before.without(bots).union(bots.without(before)) {
            self.edit_occupant(player, |seat| seat.is_bot = bots.contains(player));
        }
        let players = humans.union(bots);
        if self.seats() > u16::from(Player::MAX_SEATS) && players != self.players() {
            self.world
                .builtin_mut(CROWD)
                .values
                .edit_from(0, |rows| *rows = vec![Crowd(players.into())]);
        }
        // The header has room for the first 64 seats only.
        self.world.header.players = Players::from_bits(players.bits());
    }

    /// Writes nothing unless something changes, so that a game with no data and no bots has no
    /// rows.
    #[cold]
    fn edit_occupant(&mut self, player: Player, edit: impl FnOnce(&mut Occupant)) {
        let found = self
            .world
            .builtin(OCCUPANTS)
            .values
            .iter()
            .copied()
            .enumerate()
            .find(|(_, seat)| seat.player == player);
        let old = found.map_or(Occupant { player, is_bot: false, data: None }, |(_, seat)| seat);
        let mut new = old;
        edit(&mut new);
        match found {
            _ if new.same(&old) => {}
            Some((row, _)) => *self.world.builtin_mut(OCCUPANTS).row_mut(row) = new,
            None => self.world.builtin_mut(OCCUPANTS).values.push(new),
        }
    }
}
