//! Godot's 3D shapes as Retick's. The two have the same axes, and a unit is a metre.

use godot::prelude::*;
use retick::math::{Fx, Quat, Vec3};
use retick_level::{Form, MeshFrame, Solid};
use retick_physics::d3::{Collider, Hull, Shape};

use super::flat::EVEN;
use super::property;
use super::walk::Surface;

pub(super) fn point(point: Vector3) -> Vec3 {
    Vec3::from_floats(point.to_array())
}

pub(super) fn shape(
    shape: &Gd<Object>,
    transform: Transform3D,
    surface: Surface,
) -> Result<Form, String> {
    let (Surface { material, layers, sensor }, position, basis) =
        (surface, point(transform.origin), transform.basis);
    let solid = |rotation, shape| Solid {
        position,
        rotation,
        collider: Collider { shape, material, layers, sensor },
    };
    let points = |name| {
        property::<PackedVector3Array>(shape, name)
            .as_slice()
            .iter()
            .map(|&at| point(basis * at))
            .collect::<Vec<_>>()
    };
    let round = |name| {
        let (rotation, scale) = upright(basis)?;
        if (scale.x - scale.y).abs().max((scale.x - scale.z).abs()) > EVEN * scale.x {
            return Err("it is scaled unevenly, and so is not round".to_owned());
        }
        Ok((rotation, Fx::from_f32(property::<f32>(shape, name) * scale.x)))
    };
    Ok(match shape.get_class().to_string().as_str() {
        "BoxShape3D" => {
            let (rotation, scale) = upright(basis)?;
            Form::Solid(solid(
                rotation,
                Shape::cuboid(point(property::<Vector3>(shape, "size") * scale / 2.0)),
            ))
        }
        "SphereShape3D" => Form::Solid(solid(Quat::IDENTITY, Shape::sphere(round("radius")?.1))),
        "CapsuleShape3D" => {
            let ((rotation, radius), (_, height)) = (round("radius")?, round("height")?);
            let (half_segment, least) = (height / 2 - radius, Fx::from_ratio(1, 1000));
            Form::Solid(solid(
                rotation,
                if half_segment < least {
                    Shape::sphere(radius)
                } else {
                    Shape::capsule(half_segment, radius)
                },
            ))
        }
        "ConvexPolygonShape3D" => {
            let hull = Hull::new(&points("points")).map_err(|error| error.to_string())?;
            Form::Hull(solid(Quat::IDENTITY, Shape::Mesh), Box::new(hull))
        }
        "ConcavePolygonShape3D" if sensor => {
            return Err("a concave shape cannot be an area".to_owned());
        }
        "ConcavePolygonShape3D" => Form::Mesh(
            MeshFrame { position, material, layers },
            points("data").as_chunks().0.iter().copied().filter(has_width).collect(),
        ),
        class => {
            return Err(format!(
                "a {class} is not supported: use a box, sphere, capsule, or convex or concave polygon"
            ));
        }
    })
}

/// Godot's own spheres and cones have triangles with none at their poles, which the physics refuses.
fn has_width(&[a, b, c]: &[Vec3; 3]) -> bool {
    let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
    (b - a).cross(c - a).length() > longest * Fx::from_ratio(6, 10_000)
}

/// The turn and the scale of a shape that looks the same in a mirror.
fn upright(basis: Basis) -> Result<(Quat, Vector3), String> {
    let [x, y, z] = basis.to_cols();
    if [(x, y), (y, z), (z, x)]
        .iter()
        .any(|(one, other)| one.dot(*other).abs() >= EVEN * one.length() * other.length())
    {
        return Err("it is skewed, or scaled to nothing".to_owned());
    }
    let (across, up) = (x.normalized(), y.normalized());
    let turn = Basis::from_cols(across, up, across.cross(up)).orthonormalized().get_quaternion();
    Ok((
        Quat::from_floats([turn.x, turn.y, turn.z, turn.w]),
        Vector3::new(x.length(), y.length(), z.length()),
    ))
}
