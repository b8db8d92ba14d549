//! Dash's world in three dimensions: the sky, the ground, the blocks and whatever moves.

use macroquad::prelude::*;
use retick::Entity;
use retick_dash::{Aim, BLOCK, CRATE, Dash, GRENADE, GROUND, LIFT, RUNNER, Runner};
use retick_physics::d3::{self, Collider, Scenery, Shape};

use super::gaze::Gaze;
use super::solids::{HAZE, Solids};
use crate::paint::{self, AMBER, FLAME, INK, NIGHT, blend, colour_of, solid, turn};
use crate::scenes::Frame;

const ZENITH: Color = Color::from_hex(0x171a45);
const TURF: [Color; 2] = [Color::from_hex(0x2b4a5c), Color::from_hex(0x25404f)];
const CONCRETE: Color = Color::from_hex(0x7480ad);
const MARBLE: Color = Color::from_hex(0xcfeaf0);
const TIMBER: [Color; 2] = [Color::from_hex(0xd9a05b), Color::from_hex(0xb5763f)];
const DETAIL_METRES: f32 = 45.0;
const TILE_METRES: f32 = 4.0;
/// The arena is a closed box. Its walls are drawn only this high, and its lid not at all, to let
/// the sky in.
const WALL_METRES: f32 = 9.0;

pub fn draw(frame: &Frame<Dash>, gaze: &Gaze) {
    clear_background(ZENITH);
    let level = Quat::from_rotation_y(gaze.yaw()) * Vec3::NEG_Z;
    let horizon = gaze.lens().project(gaze.eye() + level * 100.0).map_or(0.0, |(at, _)| at.y);
    paint::gradient([horizon - screen_height() * 0.6, horizon], [ZENITH, HAZE]);
    paint::fill(Rect::new(0.0, horizon.max(0.0), screen_width(), screen_height()), HAZE);
    set_camera(&gaze.camera());
    let mut solids = Solids::seen_from(gaze.eye());
    for (entity, prefab) in frame.view.entities() {
        let Some(at) = frame.place(entity) else { continue };
        let (rotation, half) = (frame.rotation(entity), half_size(frame, entity));
        match prefab {
            GROUND => draw_ground(&mut solids, frame, entity),
            BLOCK if at.y - half.y < WALL_METRES => {
                let cut = Vec3::Y * (at.y + half.y - WALL_METRES).max(0.0) / 2.0;
                solids.cuboid(
                    at - cut,
                    rotation,
                    half - cut,
                    if cut.y > 0.0 { CONCRETE } else { MARBLE },
                );
            }
            LIFT => solids.cuboid(at, rotation, half, AMBER),
            CRATE => {
                let colour = blend(TIMBER[0], TIMBER[1], f32::from(entity.bits() as u8) / 255.0);
                solids.cuboid(at, rotation, half, colour);
                // A darker panel on each face, so that a stack reads as crates.
                for axis in
                    Vec3::AXES.into_iter().filter(|_| at.distance(gaze.eye()) < DETAIL_METRES)
                {
                    solids.cuboid(
                        at,
                        rotation,
                        half * (0.78 + 0.25 * axis),
                        blend(colour, BLACK, 0.25),
                    );
                }
            }
            GRENADE => solids.cuboid(at, rotation, Vec3::splat(0.16), FLAME),
            RUNNER if Some(entity) != frame.avatar() => draw_runner(&mut solids, frame, entity, at),
            _ => {}
        }
    }
    solids.flush();
    set_default_camera();
}

/// Of a box; zero for any other shape.
fn half_size(frame: &Frame<Dash>, entity: Entity) -> Vec3 {
    let fixed = || frame.view.get::<Scenery>(entity).map(|scenery| scenery.collider);
    match frame.view.get::<Collider>(entity).or_else(fixed).map(|collider| collider.shape) {
        Some(Shape::Cuboid { half }) => solid(half),
        _ => Vec3::ZERO,
    }
}

fn draw_ground(solids: &mut Solids, frame: &Frame<Dash>, ground: Entity) {
    for corners in
        d3::mesh_triangles(frame.view.verified(), ground).map(|corners| corners.map(solid))
    {
        let tile = (corners.iter().sum::<Vec3>() / 3.0 / TILE_METRES).floor();
        solids.triangle(corners, TURF[(tile.x + tile.z).rem_euclid(2.0) as usize]);
    }
}

fn draw_runner(solids: &mut Solids, frame: &Frame<Dash>, entity: Entity, at: Vec3) {
    let Some(runner) = frame.view.get::<Runner>(entity) else { return };
    let (colour, mut facing) =
        (colour_of(frame.owner(entity)), turn(Aim { pitch: 0, ..runner.aim }.rotation()));
    let (mut at, mut stride) = (at, 0.0);
    if runner.is_up() {
        let pace = (solid(runner.character.velocity).xz().length() / 10.0).min(1.0);
        stride = (frame.seconds() * 16.0).sin() as f32 * 0.22 * pace;
    } else {
        (at, facing) = (at - Vec3::Y * 0.65, facing * Quat::from_rotation_x(1.5));
    }
    for (offset, half, colour) in [
        (vec3(0.0, 0.15, 0.0), vec3(0.34, 0.35, 0.22), colour),
        (vec3(0.0, 0.72, 0.0), vec3(0.2, 0.19, 0.2), blend(colour, INK, 0.6)),
        (vec3(0.0, 0.75, -0.16), vec3(0.17, 0.06, 0.07), NIGHT),
        (vec3(0.3, 0.3, -0.4), vec3(0.06, 0.07, 0.4), NIGHT),
        (vec3(-0.17, -0.55, stride), vec3(0.13, 0.35, 0.14), blend(colour, NIGHT, 0.35)),
        (vec3(0.17, -0.55, -stride), vec3(0.13, 0.35, 0.14), blend(colour, NIGHT, 0.35)),
    ] {
        solids.cuboid(at + facing * offset, facing, half, colour);
    }
}
