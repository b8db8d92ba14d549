//! A Bevy entity for each entity of the view.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_transform::components::Transform;
use retick::{Game, Player, Prefab};
use retick_host::{Drawn, Mirror, Scene};
use retick_netcode::Pose;

use crate::Match;

/// Marks the Bevy entity of one of the simulation's. Observe its addition to give that a sprite or
/// a mesh.
///
/// The plugin writes the `Transform`'s translation and rotation, and leaves the scale and all else
/// to the app.
#[derive(Component, Clone, Copy, Debug)]
#[require(Transform)]
#[cfg_attr(feature = "render", require(bevy_camera::visibility::Visibility))]
#[non_exhaustive]
pub struct Mirrored {
    /// Its id in the simulation, for reading its components from the view.
    pub entity: retick::Entity,
    /// What it was spawned as.
    pub prefab: Prefab,
    /// Whose it is.
    pub owner: Option<Player>,
}

/// Marks a [`Mirrored`] entity that is not in the view, but that a rollback may bring back. It is
/// hidden meanwhile.
#[derive(Component, Clone, Copy, Debug)]
pub struct Absent;

/// Finds the Bevy entity of one of the simulation's.
#[derive(Resource)]
pub struct Mirrors<G: Game> {
    mirror: Mirror<Entity>,
    drawn: Vec<Drawn>,
    of_match: Option<u64>,
    game: PhantomData<G>,
}

impl<G: Game> Default for Mirrors<G> {
    fn default() -> Self {
        Self { mirror: Mirror::default(), drawn: Vec::new(), of_match: None, game: PhantomData }
    }
}

impl<G: Game> Mirrors<G> {
    /// The Bevy entity, which may be [`Absent`].
    pub fn get(&self, entity: retick::Entity) -> Option<Entity> {
        self.mirror.get(entity).copied()
    }
}

pub(crate) fn follow<G: Game>(
    running: Option<Res<Match<G>>>,
    mirrors: ResMut<Mirrors<G>>,
    commands: Commands,
    mirrored: Query<(&mut Transform, &mut Mirrored)>,
) {
    let (mirrors, mut scene) = (mirrors.into_inner(), BevyScene { commands, mirrored });
    let serial = running.as_ref().map(|running| running.serial);
    if std::mem::replace(&mut mirrors.of_match, serial) != serial {
        mirrors.mirror.clear(&mut scene);
    }
    if let Some(running) = running {
        running.draw(&mut mirrors.drawn);
        mirrors.mirror.follow(
            &mut scene,
            &mirrors.drawn,
            running.verified().tick(),
            running.predicted().tick(),
        );
    }
}

/// The app may have despawned any of its entities, so nothing here insists that one exists.
struct BevyScene<'w, 's, 'qw, 'qs, 'a, 'b> {
    commands: Commands<'w, 's>,
    mirrored: Query<'qw, 'qs, (&'a mut Transform, &'b mut Mirrored)>,
}

fn put(transform: &mut Transform, pose: Pose) {
    let (position, rotation) = pose.to_floats();
    (transform.translation, transform.rotation) = (position.into(), Quat::from_array(rotation));
}

impl Scene for BevyScene<'_, '_, '_, '_, '_, '_> {
    type Object = Entity;

    fn create(&mut self, drawn: &Drawn) -> Entity {
        let mut transform = Transform::IDENTITY;
        drawn.pose.inspect(|&pose| put(&mut transform, pose));
        let Drawn { entity, prefab, owner, .. } = *drawn;
        self.commands.spawn((Mirrored { entity, prefab, owner }, transform)).id()
    }

    fn place(&mut self, &mut object: &mut Entity, pose: Pose) {
        if let Ok((mut transform, _)) = self.mirrored.get_mut(object) {
            put(&mut transform, pose);
        }
    }

    fn set_owner(&mut self, &mut object: &mut Entity, owner: Option<Player>) {
        if let Ok((_, mut mirrored)) = self.mirrored.get_mut(object) {
            mirrored.owner = owner;
        }
    }

    fn set_present(&mut self, &mut object: &mut Entity, is_present: bool) {
        let Ok(mut entity) = self.commands.get_entity(object) else { return };
        if is_present {
            entity.try_remove::<Absent>();
        } else {
            entity.try_insert(Absent);
        }
        #[cfg(feature = "render")]
        {
            use bevy_camera::visibility::Visibility;
            entity.try_insert(if is_present { Visibility::Inherited } else { Visibility::Hidden });
        }
    }

    fn destroy(&mut self, object: Entity) {
        if let Ok(mut entity) = self.commands.get_entity(object) {
            entity.try_despawn();
        }
    }
}
