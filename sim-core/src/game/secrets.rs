//! The keys of a match with hidden state. They keep a client from working out dice or hidden spawns
//! from what it sees.

use super::Stage;
use super::spawn::Spawner;
use crate::math::mix::mix;
use crate::math::random::{SecretKey, keyed_hash};
use crate::state::ids::{Entity, Prefab};
use crate::world::World;
use crate::world::builtin::{SECRETS, Secret};

// The first word of each keyed hash, so that no use of a key gives away a result of another.
const SEAT_KEY: u64 = 0;
const ID: u64 = 1;
const DICE: u64 = 2;

impl World {
    /// Has the dice and the ids from here on depend on `key`.
    #[doc(hidden)]
    pub fn keep_secret(&mut self, key: SecretKey) {
        let of_seat = |seat: crate::Player| Secret {
            holder: Some(seat),
            key: [0, 1].map(|half| keyed_hash(key, [SEAT_KEY, seat.0.into(), half, 0])),
        };
        let all =
            [Secret { holder: None, key }].into_iter().chain(self.all_seats().iter().map(of_seat));
        self.builtin_mut(SECRETS).values.edit_from(0, |rows| *rows = all.collect());
        self.seal();
    }
}

impl Stage {
    /// The key and the name of a stream of dice. A rematch with the same seed gets other rolls,
    /// which nobody has seen.
    #[inline]
    pub(super) fn secret_stream(&self, stream: u64) -> Option<(SecretKey, [u64; 3])> {
        let header = &self.world.header;
        Some((self.secret()?, [DICE | u64::from(header.started_at.0) << 32, header.seed, stream]))
    }

    /// What a seat's commands and entities spawn takes that seat's key, so that its client predicts
    /// the id.
    #[inline]
    pub(super) fn id_of(&self, spawner: u64, prefab: Prefab, count: u32) -> Entity {
        let secrets = &self.builtin(SECRETS).values;
        let key = (secrets.len() > 0).then(|| {
            let holder = match self.spawner {
                Spawner::Key(key, _) => Some(key.player),
                Spawner::Entity(entity) => self.owner_of(entity),
                Spawner::Prefab | Spawner::Counter(_) => None,
            };
            secrets
                .iter()
                .find(|secret| secret.holder == holder)
                .map(|secret| secret.key)
                .or(self.secret())
        });
        Entity::from_bits(match key.flatten() {
            Some(key) => keyed_hash(key, [ID, spawner, prefab.bits(), count.into()]),
            None => mix(mix(spawner, prefab.bits()), count.into()),
        })
    }
}
