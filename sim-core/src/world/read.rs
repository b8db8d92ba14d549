//! Reading a world.

use super::builtin::{
    CLOCKS, CROWD, Config, ENTITIES, OCCUPANTS, OWNERS, PARENTS, SECRETS, SPAWN_KEYS, STALE,
    TELEPORTS, TETHERS, VERDICTS, VERDICTS_KEPT,
};
use super::schema::StoreKind;
use super::store::typed;
use super::{Column, World};
use crate::State;
use crate::math::random::SecretKey;
use crate::math::{Fx, Vec3};
use crate::state::ids::{Entity, Player, Players, PredictionKey, Prefab, Tick, Verdict};

impl World {
    /// Whether `setup` has declared the component `T`.
    #[inline]
    pub fn declares<T: State>(&self) -> bool {
        self.schema.find::<T>(StoreKind::Component).is_some()
    }

    /// The tick that is running, or the last one that ran.
    #[inline]
    pub fn tick(&self) -> Tick {
        self.header.tick
    }

    /// Ticks per second.
    #[inline]
    pub fn tick_rate(&self) -> u16 {
        self.header.tick_rate
    }

    /// The length of a tick in seconds, before any clock scales it.
    #[inline]
    pub fn tick_seconds(&self) -> Fx {
        Fx::from_ratio(1, self.header.tick_rate.into())
    }

    /// How many seats the match has, taken or not.
    #[inline]
    pub fn seats(&self) -> u16 {
        self.schema.seats
    }

    /// Those seats.
    #[inline]
    pub fn all_seats(&self) -> Players {
        Players::below(self.seats())
    }

    /// The seat from which a server issues commands of its own: [`Player::SERVER`], or seat 255 in
    /// a match of more than 64. One of 256 has none to spare.
    #[inline]
    pub fn server(&self) -> Option<Player> {
        Player::server_among(self.seats())
    }

    /// The players who are present, [bots](Self::bots) included.
    #[inline]
    pub fn players(&self) -> Players {
        if self.header.seats <= Player::MAX_SEATS { self.header.players } else { self.crowd() }
    }

    #[inline(never)]
    fn crowd(&self) -> Players {
        self.builtin(CROWD).values.get(0).map_or(Players::NONE, |crowd| crowd.0.get())
    }

    /// The key behind the dice and the ids of a match with hidden state. Only the server's world
    /// has it.
    #[doc(hidden)]
    #[inline]
    pub fn secret(&self) -> Option<SecretKey> {
        self.builtin(SECRETS)
            .values
            .get(0)
            .filter(|first| first.holder.is_none())
            .map(|first| first.key)
    }

    /// Whether a client that is sent only what it sees holds `entity` as it was on an earlier tick:
    /// its changes are waiting for room in the byte budget, or it has just gone behind something.
    #[inline]
    pub fn is_stale(&self, entity: Entity) -> bool {
        self.builtin_of(STALE, entity).is_some()
    }

    /// The seats that [`Game::stand_in`](crate::Game::stand_in) plays.
    #[inline]
    pub fn bots(&self) -> Players {
        if self.is_unused(OCCUPANTS) { Players::NONE } else { self.seats_with_bots() }
    }

    #[inline(never)]
    fn seats_with_bots(&self) -> Players {
        self.builtin(OCCUPANTS)
            .values
            .iter()
            .filter(|seat| seat.is_bot)
            .map(|seat| seat.player)
            .collect()
    }

    /// The players who are present and are no bots.
    #[inline]
    pub fn humans(&self) -> Players {
        self.players().without(self.bots())
    }

    /// Whether the same seats are known to have people and bots as in `other`.
    #[doc(hidden)]
    #[inline]
    pub fn keeps_roster_of(&self, other: &World) -> bool {
        let is_alike =
            |store| self.is_unused_here_and_in(other, store) || self.shares_store(other, store);
        self.header.players.bits() == other.header.players.bits()
            && is_alike(OCCUPANTS.0)
            && is_alike(CROWD.0)
    }

    /// What the seat's player has brought, if it is a `T`. It stays when they leave, until the seat
    /// is taken again.
    pub fn player_data<T: State>(&self, player: Player) -> Option<T> {
        self.builtin(OCCUPANTS).values.iter().find(|seat| seat.player == player)?.data?.get()
    }

    /// What `setup` gave to [`seed`](crate::Stage::seed).
    pub fn given_seed(&self) -> u64 {
        self.header.seed
    }

    /// How many ticks this match has run. It starts again at a restart, while [`tick`](Self::tick)
    /// counts on.
    #[inline]
    pub fn match_ticks(&self) -> u32 {
        self.header.tick.since(self.header.started_at)
    }

    /// The settings of the match, if `C` is the game's `Config`.
    pub fn config_as<C: State>(&self) -> Option<&C> {
        self.typed::<Config<C>>(StoreKind::Resource).values.get(0).map(|config| &config.0)
    }

    /// The tick on which the game finished the match.
    #[inline]
    pub fn finished_at(&self) -> Option<Tick> {
        self.header.finished_at
    }

    /// The version of the engine's rules that this world follows. A later engine that changes a
    /// result does so only for worlds that ask for a later version.
    pub fn engine_rules(&self) -> u16 {
        self.header.engine_rules
    }

    /// How much of a tick passes on the world's clock in this one: 1 normally, 0 while stopped.
    #[inline]
    pub fn pace(&self) -> Fx {
        self.header.clock.pace()
    }

    /// The world's pace times that of the entity's own clock.
    #[inline]
    pub fn pace_of(&self, entity: Entity) -> Fx {
        self.builtin_of(CLOCKS, entity).map_or(self.pace(), |clock| clock.pace() * self.pace())
    }

    /// The entities whose own clock is scaled or stopped, with the [pace](Self::pace_of) of each.
    pub fn paced_entities(&self) -> impl Iterator<Item = (Entity, Fx)> {
        self.builtin(CLOCKS).iter().map(|(entity, clock)| (entity, clock.pace() * self.pace()))
    }

    /// Every entity, oldest first.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        self.builtin(ENTITIES).entities()
    }

    /// Whether `entity` exists.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.holed_store(ENTITIES.0).index().row_of(entity).is_some()
    }

    /// What `entity` was spawned as.
    #[inline]
    pub fn prefab_of(&self, entity: Entity) -> Option<Prefab> {
        self.builtin_of(ENTITIES, entity).copied()
    }

    /// Who owns `entity`.
    #[inline]
    pub fn owner_of(&self, entity: Entity) -> Option<Player> {
        self.builtin_of(OWNERS, entity).map(|owner| owner.0)
    }

    /// The entities that `player` owns.
    pub fn owned_by(&self, player: Player) -> impl Iterator<Item = Entity> {
        self.builtin(OWNERS)
            .iter()
            .filter(move |(_, owner)| owner.0 == player)
            .map(|(entity, _)| entity)
    }

    /// The first entity of `player` that has a `T`: the usual way to find an avatar.
    pub fn find_owned<T: State>(&self, player: Player) -> Option<(Entity, &T)> {
        self.owned_by(player).find_map(|entity| Some((entity, self.get(entity)?)))
    }

    /// The entity with which `entity` is despawned.
    #[inline]
    pub fn parent_of(&self, entity: Entity) -> Option<Entity> {
        self.builtin_of(PARENTS, entity).map(|parent| parent.0)
    }

    /// The entities whose parent is `entity`.
    pub fn children_of(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.builtin(PARENTS)
            .iter()
            .filter(move |(_, parent)| parent.0 == entity)
            .map(|(child, _)| child)
    }

    /// The entity to which `entity` is [tethered](crate::Stage::tether), while that exists.
    pub fn tether_of(&self, entity: Entity) -> Option<Entity> {
        self.builtin_of(TETHERS, entity).map(|tether| tether.0).filter(|&root| self.contains(root))
    }

    /// The entity with which `entity` is culled: the end of its chain of parents and tethers.
    pub fn root_of(&self, entity: Entity) -> Entity {
        let up = |&child: &Entity| self.parent_of(child).or_else(|| self.tether_of(child));
        // Parents and tethers together can close a loop, so the walk is bounded.
        let links = self.holed_store(PARENTS.0).len() + self.holed_store(TETHERS.0).len();
        core::iter::successors(Some(entity), up).take(links + 1).last().unwrap_or(entity)
    }

    /// The key under which `entity` was spawned.
    pub fn key_of(&self, entity: Entity) -> Option<PredictionKey> {
        self.builtin_of(SPAWN_KEYS, entity).map(|key| key.0)
    }

    /// The number of the last command of `player` that has a verdict, or 0.
    pub fn last_command(&self, player: Player) -> u32 {
        self.builtin(VERDICTS)
            .values
            .iter()
            .find(|seat| seat.player == player)
            .map_or(0, |seat| seat.last_number)
    }

    /// The verdict on `key`, if it has one and is among its seat's latest 64.
    pub fn verdict(&self, key: PredictionKey) -> Option<Verdict> {
        let seat = self.builtin(VERDICTS).values.iter().find(|seat| seat.player == key.player)?;
        let kept = key.number > 0 && seat.last_number.checked_sub(key.number)? < VERDICTS_KEPT;
        kept.then(|| seat.latest[(key.number % VERDICTS_KEPT) as usize])
    }

    /// The `#[state(position)]` field of the entity's first component that has one. In 2D, z is 0.
    pub fn position_of(&self, entity: Entity) -> Option<Vec3> {
        let placed = self.schema.components().filter(|(_, info)| info.has_position);
        placed
            .map(|(number, _)| self.holed_store(number))
            .find_map(|store| store.position(store.index().row_of(entity)?))
    }

    /// Whether `entity` teleported between `earlier` and this world.
    pub fn teleported_since(&self, earlier: &World, entity: Entity) -> bool {
        self.teleports(entity) != earlier.teleports(entity)
    }

    /// How often `entity` has teleported, wrapping.
    #[doc(hidden)]
    pub fn teleports(&self, entity: Entity) -> u16 {
        self.builtin_of(TELEPORTS, entity).map_or(0, |count| count.0)
    }

    /// How many ticks back the game can [look](crate::Sim::seen_by); 0 if it tracks nothing.
    pub fn tracked_ticks(&self) -> u8 {
        self.schema.tracked.iter().map(|tracked| tracked.slots as u8 - 1).max().unwrap_or(0)
    }

    /// The entity's `T`.
    #[inline]
    pub fn get<T: State>(&self, entity: Entity) -> Option<&T> {
        typed(self.holed_store(self.schema.find::<T>(StoreKind::Component)?)).get(entity)
    }

    /// Whether the entity has a `T`.
    #[inline]
    pub fn has<T: State>(&self, entity: Entity) -> bool {
        self.get::<T>(entity).is_some()
    }

    /// Every entity that has a `T`, frozen ones included, in the order in which they got it.
    #[inline]
    pub fn iter<T: State>(
        &self,
    ) -> impl DoubleEndedIterator<Item = (Entity, &T)> + ExactSizeIterator + Clone {
        self.column().iter()
    }

    /// Every `T`, as slices.
    #[inline]
    pub fn column<T: State>(&self) -> &Column<T> {
        self.typed(StoreKind::Component)
    }

    /// The world's one `T`, or the default if it has none.
    #[inline]
    pub fn resource<T: State + Default>(&self) -> T {
        self.typed::<T>(StoreKind::Resource).values.get(0).copied().unwrap_or_default()
    }

    /// The world's list of `T`: rows that belong to no entity, such as contacts.
    #[inline]
    pub fn list<T: State>(&self) -> &[T] {
        self.typed(StoreKind::List).rows()
    }

    /// Like [`Column::version`], for a list.
    pub fn list_version<T: State>(&self) -> Option<super::Version> {
        self.typed::<T>(StoreKind::List).version()
    }
}
