//! A scene's instance for each entity of the view.

use std::collections::BTreeMap;

use godot::prelude::*;
use retick::{Player, Prefab};
use retick_host::{Drawn, Scene};
use retick_netcode::Pose;

/// What a prefab is shown as.
pub(crate) struct Look {
    pub name: GString,
    pub scene: Option<Gd<PackedScene>>,
}

pub(crate) type Looks = BTreeMap<Prefab, Look>;

/// The root of an instance. A script may free it, so it is checked before each use.
pub(crate) enum Instance {
    /// Its prefab has no scene.
    None,
    Flat(Gd<Node2D>),
    Solid(Gd<Node3D>),
    Placeless(Gd<Node>),
}

impl Instance {
    pub fn node(&self) -> Option<Gd<Node>> {
        match self {
            Self::Flat(node) if node.is_instance_valid() => Some(node.clone().upcast()),
            Self::Solid(node) if node.is_instance_valid() => Some(node.clone().upcast()),
            Self::Placeless(node) if node.is_instance_valid() => Some(node.clone()),
            _ => None,
        }
    }
}

pub(crate) struct GodotScene<'a> {
    pub session: Gd<Node>,
    pub looks: &'a Looks,
    pub pixels_per_unit: f32,
}

pub(crate) fn seat_of(player: Option<Player>) -> i64 {
    player.map_or(-1, |player| player.0.into())
}

impl Scene for GodotScene<'_> {
    type Object = Instance;

    fn create(&mut self, drawn: &Drawn) -> Instance {
        let scene = self.looks.get(&drawn.prefab).and_then(|look| look.scene.as_ref());
        let Some(mut node) = scene.and_then(|scene| scene.instantiate()) else {
            return Instance::None;
        };
        let mut instance = match node.clone().try_cast() {
            Ok(flat) => Instance::Flat(flat),
            Err(other) => other.try_cast().map_or_else(Instance::Placeless, Instance::Solid),
        };
        // All before it enters the tree, so that its `_ready` can use them.
        node.set_meta("retick_entity", &(drawn.entity.bits() as i64).to_variant());
        self.set_owner(&mut instance, drawn.owner);
        drawn.pose.inspect(|&pose| self.place(&mut instance, pose));
        // The view is smooth already.
        node.set_physics_interpolation_mode(godot::classes::node::PhysicsInterpolationMode::OFF);
        self.session.add_child(&node);
        instance
    }

    fn place(&mut self, instance: &mut Instance, pose: Pose) {
        let ([x, y, z], [i, j, k, w]) = pose.to_floats();
        match instance {
            // Godot's y points down in 2D, and its angles turn clockwise.
            Instance::Flat(node) if node.is_instance_valid() => {
                node.set_position(Vector2::new(x, -y) * self.pixels_per_unit);
                node.set_rotation(-pose.angle());
            }
            Instance::Solid(node) if node.is_instance_valid() => {
                node.set_position(Vector3::new(x, y, z));
                node.set_quaternion(Quaternion::new(i, j, k, w));
            }
            _ => {}
        }
    }

    fn set_owner(&mut self, instance: &mut Instance, owner: Option<Player>) {
        if let Some(mut node) = instance.node() {
            node.set_meta("retick_owner", &seat_of(owner).to_variant());
        }
    }

    fn set_present(&mut self, instance: &mut Instance, is_present: bool) {
        if let Some(mut node) = instance.node() {
            node.set("visible", &is_present.to_variant());
        }
    }

    fn destroy(&mut self, instance: Instance) {
        if let Some(mut node) = instance.node() {
            node.queue_free();
        }
    }
}
