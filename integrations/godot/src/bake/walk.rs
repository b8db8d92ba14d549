//! Finds what collides in a tree of nodes.

use godot::prelude::*;
use retick::math::{Fx, Vec3};
use retick_level::{Form, Level, Marker, Piece};
use retick_physics::{Layers, Material};

use super::flat::Plane;
use super::{property, solid, tiles};

/// What a body gives each of its shapes.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub material: Material,
    pub layers: Layers,
    pub sensor: bool,
}

impl Surface {
    /// In Godot only the mover's mask decides whether it meets the level, and in Retick both masks
    /// do.
    pub fn solid(layer: u32, material: Option<Gd<Object>>) -> Self {
        let material = material.map_or_else(Material::default, |material| Material {
            friction: Fx::from_f64(property(&material, "friction")),
            restitution: match property(&material, "absorbent") {
                true => Fx::ZERO,
                false => Fx::from_f64(property(&material, "bounce")),
            },
            ..Material::default()
        });
        Self { material, layers: Layers { member: layer, mask: u32::MAX }, sensor: false }
    }

    fn of_parent(shape: &Gd<Node>) -> Result<Self, String> {
        let body: Gd<Object> = shape.get_parent().expect("it was found as a child").upcast();
        match body.get_class().to_string().as_str() {
            "StaticBody2D" | "StaticBody3D" => Ok(Self::solid(
                property(&body, "collision_layer"),
                property(&body, "physics_material_override"),
            )),
            "Area2D" | "Area3D" => {
                let layers = Layers {
                    member: property(&body, "collision_layer"),
                    mask: property(&body, "collision_mask"),
                };
                Ok(Self { material: Material::default(), layers, sensor: true })
            }
            class => Err(format!(
                "its parent is a {class}: bake a static body or an area, and spawn what moves in the rules"
            )),
        }
    }
}

struct Walk {
    plane: Plane,
    level: Level,
    errors: Vec<String>,
}

/// The level, and an error for each node that was left out of it.
pub(super) fn level_under(root: &Gd<Node>, pixels_per_unit: f32) -> (Level, Vec<String>) {
    let mut walk =
        Walk { plane: Plane { pixels_per_unit }, level: Level::default(), errors: Vec::new() };
    walk.children_of(root, "", Transform2D::IDENTITY, Transform3D::IDENTITY);
    let Walk { mut level, mut errors, .. } = walk;
    let is_flat = |piece: &Piece| matches!(piece.form, Form::Flat(_));
    let first_is_flat = level.pieces.first().is_some_and(is_flat);
    let strays = level.pieces.extract_if(.., |piece| is_flat(piece) != first_is_flat);
    errors.extend(strays.map(|piece| format!("{}: a level is all 2D or all 3D", piece.name)));
    errors.dedup();
    (level, errors)
}

impl Walk {
    /// As in Godot, a node of another kind, or one that is `top_level`, begins anew from the
    /// origin. The tree need not be in a scene, which its global transforms would.
    fn children_of(
        &mut self,
        parent: &Gd<Node>,
        path: &str,
        flat: Transform2D,
        solid: Transform3D,
    ) {
        for node in parent.get_children().iter_shared() {
            let name = format!("{path}{}", node.get_name());
            let flat = node.clone().try_cast::<Node2D>().map_or(Transform2D::IDENTITY, |node| {
                if node.is_set_as_top_level() {
                    node.get_transform()
                } else {
                    flat * node.get_transform()
                }
            });
            let solid = node.clone().try_cast::<Node3D>().map_or(Transform3D::IDENTITY, |node| {
                if node.is_set_as_top_level() {
                    node.get_transform()
                } else {
                    solid * node.get_transform()
                }
            });
            match self.forms_of(&node, &name, flat, solid) {
                Ok(forms) => self
                    .level
                    .pieces
                    .extend(forms.into_iter().map(|form| Piece { name: name.clone(), form })),
                Err(why) => self.errors.push(format!("{name}: {why}")),
            }
            self.children_of(&node, &(name + "/"), flat, solid);
        }
    }

    fn forms_of(
        &mut self,
        node: &Gd<Node>,
        name: &str,
        flat: Transform2D,
        solid: Transform3D,
    ) -> Result<Vec<Form>, String> {
        let (object, class) = (node.clone().upcast::<Object>(), node.get_class().to_string());
        let shape = || property::<Option<Gd<Object>>>(&object, "shape").ok_or("it has no shape");
        let mut mark = |position: Vec3| {
            self.level.markers.push(Marker { name: name.to_owned(), position });
            Ok(Vec::new())
        };
        match class.as_str() {
            _ if !flat.is_finite() || !solid.is_finite() => {
                Err("its transform is not finite".to_owned())
            }
            _ if class.starts_with("Collision") && object.get("disabled").booleanize() => {
                Ok(Vec::new())
            }
            "Marker2D" => mark(self.plane.point(flat.origin).extend(Fx::ZERO)),
            "Marker3D" => mark(solid::point(solid.origin)),
            "CollisionShape2D" | "CollisionPolygon2D" => {
                let frame = self.plane.frame(
                    flat,
                    Surface::of_parent(node)?,
                    property(&object, "one_way_collision"),
                );
                if class == "CollisionShape2D" {
                    frame.shape(&shape()?)
                } else {
                    frame.drawn_polygon(&object)
                }
            }
            "CollisionShape3D" => {
                solid::shape(&shape()?, solid, Surface::of_parent(node)?).map(|form| vec![form])
            }
            "TileMapLayer" => tiles::forms(&object, self.plane, flat),
            "TileMap" => {
                Err("a TileMap is not supported: extract its layers as TileMapLayer nodes"
                    .to_owned())
            }
            "CollisionPolygon3D" | "GridMap" => {
                Err(format!("a {class} is not supported: use CollisionShape3D nodes"))
            }
            _ if class.starts_with("CSG") && object.get("use_collision").booleanize() => {
                Err(format!(
                    "a {class} is not supported: bake its collision shape, and turn use_collision off"
                ))
            }
            _ => Ok(Vec::new()),
        }
    }
}
