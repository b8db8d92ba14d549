//! A level survives its file, and a spoiled file is refused.

use retick::prelude::*;
use retick_level::{Flat, Form, Level, LevelError, Marker, MeshFrame, Piece};
use retick_physics::d2::Shape;

fn disc(name: &str, radius: Fx) -> Piece {
    let flat = Flat {
        position: vec2(1, 2),
        rotation: Rot2::IDENTITY,
        collider: Shape::circle(radius).into(),
    };
    Piece { name: name.to_owned(), form: Form::Flat(flat) }
}

fn ramp() -> Piece {
    let frame = MeshFrame {
        position: Vec3::ZERO,
        material: Default::default(),
        layers: Default::default(),
    };
    Piece {
        name: "Ramp".to_owned(),
        form: Form::Mesh(frame, vec![[Vec3::ZERO, Vec3::X, vec3(0, 1, 1)]]),
    }
}

#[test]
fn only_the_whole_file_is_read() {
    let markers = vec![Marker { name: "Départ".to_owned(), position: Vec3::Y }];
    let level = Level { pieces: vec![disc("Post", Fx::ONE), ramp()], markers };
    let bytes = level.to_bytes();
    assert_eq!(Level::read(&bytes), Ok(level));
    assert!((0..bytes.len()).all(|len| Level::read(&bytes[..len]).is_err()));
    assert_eq!(Level::read(&[&bytes[..], &[0]].concat()), Err(LevelError::Damaged(bytes.len())));
    assert_eq!(Level::read(b"RTKL\x01\x00\xff\xff\xff\xff"), Err(LevelError::Damaged(10)));
    assert_eq!(Level::read(b"RTKL\x07\x00"), Err(LevelError::OtherFormat(7)));
}

#[test]
fn each_piece_that_the_physics_refuses_is_named() {
    let pieces = vec![disc("Speck", Fx::ZERO), disc("Post", Fx::ONE), disc("Moon", fx!(9999))];
    let errors = Level { pieces, markers: Vec::new() }.try_alone().err().unwrap();
    let names: Vec<_> = errors
        .iter()
        .map(|error| error.to_string().split(':').next().unwrap().to_owned())
        .collect();
    assert_eq!(names, ["Speck", "Moon"]);
    let alone = Level { pieces: vec![ramp()], markers: Vec::new() }.try_alone().unwrap();
    assert_eq!(retick_physics::d3::mesh_triangles(&alone, alone.entities()[0]).count(), 1);
}
