//! Rotations and transforms, against glam's double-precision types.

use glam::{DQuat, DVec3};
use retick::fx;
use retick::math::{Fx, Quat, Rot2, Transform2, Transform3, Vec2, Vec3, vec2, vec3};

use crate::cases::{Cases, assert_close, assert_close_vec3, precise};

fn precise_quat(rotation: Quat) -> DQuat {
    DQuat::from_array(rotation.to_array().map(Fx::to_f64))
}

#[track_caller]
fn assert_same_rotation(got: Quat, want: DQuat, epsilons: f64) {
    let want = if precise_quat(got).dot(want) < 0.0 { -want } else { want };
    for (got, want) in got.to_array().into_iter().zip(want.to_array()) {
        assert_close(got, want, epsilons);
    }
}

#[test]
fn plane_rotations_add_their_angles() {
    Cases::check(20_000, |cases| {
        let (a, b, t, point) =
            (cases.within(3) / 2, cases.within(3) / 2, cases.within(1).abs(), cases.vec2(1));
        let (first, second) = (Rot2::from_angle(a), Rot2::from_angle(b));
        assert_close((first * second).angle(), (a + b).to_f64(), 4.0);
        assert_close(first.angle_to(second), (b - a).to_f64(), 4.0);
        assert_close(first.slerp(second, t).angle(), a.lerp(b, t).to_f64(), 6.0);
        let want = DQuat::from_rotation_z(a.to_f64()) * precise(point.extend(Fx::ZERO));
        assert_close_vec3((first * point).extend(Fx::ZERO), want, 2.0);
        assert_same_rotation(
            Rot2::from_angle(a * 4).into(),
            DQuat::from_rotation_z(a.to_f64() * 4.0),
            2.0,
        );
    });
}

#[test]
fn a_mirrored_rotation_of_a_mirrored_point_is_the_mirror_image() {
    let mirror = |point: Vec2| vec2(-point.x, point.y);
    let mirror3 = |point: Vec3| vec3(-point.x, point.y, point.z);
    Cases::check(20_000, |cases| {
        let (angle, point, turn) = (cases.within(7), cases.vec3(1000), cases.quat());
        let flat = point.truncate();
        assert_eq!(Rot2::from_angle(-angle) * mirror(flat), mirror(Rot2::from_angle(angle) * flat));
        assert_eq!(
            Quat::new(turn.x, -turn.y, -turn.z, turn.w) * mirror3(point),
            mirror3(turn * point)
        );
    });
}

#[test]
fn quaternions_agree_with_glam() {
    Cases::check(20_000, |cases| {
        let (a, b, point, t) = (cases.quat(), cases.quat(), cases.vec3(1), cases.within(1).abs());
        let (precise_a, precise_b) = (precise_quat(a), precise_quat(b));
        assert_same_rotation(a * b, precise_a * precise_b, 0.51);
        assert_same_rotation(a.inverse(), precise_a.inverse(), 0.0);
        assert_close_vec3(a * point, precise_a * precise(point), 6.0);
        for (axis, want) in a.to_axes().into_iter().zip(DVec3::AXES) {
            assert_close_vec3(axis, precise_a * want, 3.0);
        }
        assert_same_rotation(
            Quat::from_scaled_axis(point * 4),
            DQuat::from_scaled_axis(precise(point * 4)),
            3.0,
        );
        assert_same_rotation(a.nlerp(b, t), precise_a.lerp(precise_b, t.to_f64()), 3.0);
        assert_same_rotation(
            a.slerp(b, t),
            precise_a.slerp(precise_b, t.to_f64()).normalize(),
            8.0,
        );
    });
}

#[test]
fn a_scaled_axis_comes_back_by_the_shortest_arc() {
    Cases::check(20_000, |cases| {
        let turn = cases.vec3(3).clamp_length(fx!(3.1)) / (1 << (cases.bits() % 30));
        for rotation in [Quat::from_scaled_axis(turn), -Quat::from_scaled_axis(turn)] {
            assert_close_vec3(rotation.to_scaled_axis(), precise(turn), 10.0);
        }
    });
    let long_way = Quat::from_axis_angle(Vec3::Y, Fx::FRAC_PI_2 * 3);
    assert_eq!(long_way.to_scaled_axis(), Vec3::Y * -Fx::FRAC_PI_2);
    assert_eq!(long_way.angle_between(Quat::IDENTITY), Fx::FRAC_PI_2);
}

#[test]
fn a_rotation_arc_lands_on_its_target_even_when_that_is_opposite() {
    Cases::check(20_000, |cases| {
        let from = cases.vec3(9);
        let nudge = cases.vec3(1) * Fx::from_raw(1 << (cases.bits() % 32));
        for to in [cases.vec3(9), from, -from, from + nudge, nudge - from] {
            let landed = Quat::from_rotation_arc(from, to) * from.normalize();
            assert_close_vec3(landed, precise(to).normalize(), 16.0);
        }
    });
}

#[test]
fn degenerate_rotations_are_the_identity() {
    let zero: Quat = bytemuck::Zeroable::zeroed();
    let from_zero =
        [Quat::from_scaled_axis(Vec3::ZERO), Quat::from_axis_angle(Vec3::ZERO, Fx::ONE)];
    assert_eq!([zero.normalize(), Quat::from_rotation_arc(Vec3::X, Vec3::ZERO)], from_zero);
    assert_eq!(from_zero, [Quat::default(); 2]);
    assert_eq!(Rot2::IDENTITY.nlerp(Rot2::from_angle(Fx::PI), Fx::HALF), Rot2::default());
    assert_eq!(Quat::IDENTITY.to_scaled_axis(), Vec3::ZERO);
}

#[test]
fn transforms_compose_invert_and_convert_to_glam() {
    Cases::check(5_000, |cases| {
        let [a, b] = [(); 2].map(|()| Transform3::new(cases.vec3(10), cases.quat()));
        let point = cases.vec3(10);
        assert_close_vec3((a * b) * point, precise(a * (b * point)), 200.0);
        assert_close_vec3(a.inverse() * (a * point), precise(point), 200.0);
        assert_eq!((a.lerp(b, Fx::ZERO), a.lerp(b, Fx::ONE)), (a, b));
        assert!(a.to_glam().transform_point3(point.into()).abs_diff_eq((a * point).into(), 1e-4));
        assert!((Transform3::from_glam(a.into()) * point).is_within(a * point, fx!(1e-4)));

        let (flat, point) =
            (Transform2::new(cases.vec2(10), Rot2::from_angle(cases.within(7))), cases.vec2(10));
        let moved = flat * point;
        assert!(flat.inverse_transform_point(moved).is_within(point, fx!(1e-7)));
        assert!(
            (Transform3::from(flat) * point.extend(Fx::ZERO))
                .is_within(moved.extend(Fx::ZERO), fx!(1e-7))
        );
        assert!(flat.to_glam().transform_point2(point.into()).abs_diff_eq(moved.into(), 1e-4));
        assert!((Transform2::from_glam(flat.into()) * point).is_within(moved, fx!(1e-4)));
        assert!(Rot2::from_glam(flat.rotation.into()).angle_to(flat.rotation).abs() < fx!(1e-6));
    });
}
