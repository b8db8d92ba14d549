//! Bad input is a typed error that names its cause, and changes nothing.

use retick::prelude::*;
use retick_physics::d3::{self, BodyDef, MeshDef, Shape};
use retick_physics::{MeshError, PhysicsError};

use crate::rig::*;

fn refusal(add: impl FnOnce(&mut Stage, Entity) -> Result<(), PhysicsError>) -> PhysicsError {
    let mut rig = Rig::new();
    let entity = rig.edit(|sim| sim.spawn(THING).id());
    let before = rig.world().hash();
    let error = rig.edit(|sim| add(sim, entity)).unwrap_err();
    assert_eq!(rig.world().hash(), before);
    error
}

#[test]
fn a_bad_mesh_names_the_element() {
    let square = [v(0, 0, 0), v(1, 0, 0), v(1, 0, 1), v(0, 0, 1)];
    let with = |vertex: Vec3| [square[0], square[1], square[2], vertex];
    let degenerate =
        (MeshError::DegenerateTriangle { triangle: 1 }, "triangle 1 is under 0.5 mm wide");
    let far = (MeshError::VertexOutOfRange { vertex: 3 }, "vertex 3 is over 500 m");
    let missing = (
        MeshError::IndexOutOfRange { triangle: 1, index: 4, vertices: 4 },
        "triangle 1 names vertex 4",
    );
    let cases = [
        (square, [0, 2, 4], missing),
        (square, [0, 2, 2], degenerate),
        (with(v(2, 0, 2)), [0, 2, 3], degenerate),
        (with(v(0.5, 0.0004, 0.5)), [0, 2, 3], degenerate),
        (with(v(0, -501, 0)), [0, 2, 3], far),
        (with(Vec3::splat(Fx::MAX)), [0, 2, 3], far),
    ];
    for (vertices, second, (expected, words)) in cases {
        let def =
            MeshDef { vertices: &vertices, triangles: &[[0, 1, 2], second], ..MeshDef::default() };
        let error = refusal(|stage, entity| d3::add_mesh(stage, entity, &def));
        assert_eq!(error, PhysicsError::Mesh(expected));
        assert!(error.to_string().contains(words), "{error}");
    }
    let empty = refusal(|stage, entity| d3::add_mesh(stage, entity, &MeshDef::default()));
    assert_eq!(empty, PhysicsError::Mesh(MeshError::Empty));
}

#[test]
fn a_bad_body_names_the_field() {
    let sound = BodyDef::default();
    let shaped = |shape: Shape| BodyDef { collider: shape.into(), ..sound };
    let cases = [
        (shaped(ball(0.0004)), "radius"),
        (shaped(Shape::cuboid(v(1, -1, 1))), "half extent"),
        (shaped(cube(400.0)), "reach"),
        (shaped(Shape::capsule(fx!(-1), fx!(1))), "half_segment"),
        (shaped(Shape::Mesh), "add_mesh"),
        (BodyDef { position: v(0, 5e6, 0), ..sound }, "position"),
        (
            BodyDef { rotation: Quat::new(Fx::ONE, Fx::ONE, Fx::ZERO, Fx::ZERO), ..sound },
            "rotation",
        ),
        (BodyDef { velocity: v(300, 300, 0), ..sound }, "velocity"),
        (BodyDef { mass: Some(Fx::ZERO), ..sound }, "mass"),
        (BodyDef { linear_damping: fx!(-1), ..sound }, "damping"),
        (BodyDef { collider: made_of(ball(1.0), 5.0, 0.0), ..sound }, "friction"),
    ];
    for (def, field) in cases {
        let error = refusal(|stage, entity| d3::add_body(stage, entity, &def));
        assert!(error.to_string().contains(field), "{error}");
    }
}

#[test]
fn an_entity_must_exist_and_have_no_body_yet() {
    let mut rig = Rig::new();
    let floor = rig.floor();
    rig.edit(|sim| {
        assert_eq!(
            d3::add_body(sim, floor, &BodyDef::default()),
            Err(PhysicsError::AlreadyAdded(floor))
        );
        sim.despawn(floor);
        assert_eq!(
            d3::add_body(sim, floor, &BodyDef::default()),
            Err(PhysicsError::NoSuchEntity(floor))
        );
    });
}

#[test]
fn a_static_body_or_a_part_is_refused_for_what_it_is() {
    use PhysicsError::{NoBody, PartOfBody, StaticBody};

    let mut rig = Rig::new();
    let (floor, body) = (rig.floor(), rig.add(BodyDef::default()));
    let (part, spare) = (rig.attach(body, Default::default()), rig.spawn());
    rig.edit(|sim| {
        for (entity, why) in
            [(floor, StaticBody(floor)), (part, PartOfBody(part)), (spare, NoBody(spare))]
        {
            assert_eq!(d3::move_character(sim, entity, &Default::default(), Vec3::X), Err(why));
        }
        assert_eq!(d3::attach(sim, part, spare, &Default::default()), Err(PartOfBody(part)));
        assert_eq!(
            d3::add_joint(sim, spare, [body, part], &Default::default()),
            Err(PartOfBody(part))
        );
    });
}
