//! Results are part of the API. One hash covers every kind of operation on arbitrary bits, so it
//! also shows that none panics, and that profiles and platforms agree.

use retick::math::{Fx, Quat, Rot2, Transform3, Vec3};

use crate::cases::Cases;

fn scalars(a: Fx, b: Fx, c: Fx) -> Vec<Fx> {
    let unary = [
        Fx::floor,
        Fx::ceil,
        Fx::round,
        Fx::trunc,
        Fx::recip,
        Fx::sqrt,
        Fx::exp,
        Fx::ln,
        Fx::wrap_angle,
    ];
    let angular =
        [Fx::sin, Fx::cos, Fx::tan, Fx::asin, Fx::acos, Fx::atan, Fx::to_radians, Fx::to_degrees];
    let mut results = vec![a + b, a - b, a * b, a / b, a % b, a.pow(b), a.atan2(b), a.lerp(b, c)];
    results.extend([a.mul_div(b, c), a.move_towards(b, c), Fx::from_ratio(a.raw(), b.raw())]);
    results.extend(unary.iter().chain(&angular).map(|function| function(a)));
    results
}

fn spatial(u: Vec3, v: Vec3, p: Quat, q: Quat, t: Fx) -> Vec<Fx> {
    let (r, s) = (Rot2 { cos: p.x, sin: p.y }, Rot2 { cos: q.x, sin: q.y });
    let moved = Transform3::new(u, p).inverse() * Transform3::new(v, q);
    let vectors =
        [u.cross(v), u.normalize(), u.move_towards(v, t), u.reflect(v), p * u, p.to_scaled_axis()];
    let quats = [
        p * q,
        p.slerp(q, t),
        p.nlerp(q, t),
        Quat::from_rotation_arc(u, v),
        r.into(),
        moved.rotation,
    ];
    let mut results =
        vec![u.dot(v), u.distance(v), p.dot(q), moved.position.x, Quat::from_scaled_axis(u).x];
    results.extend(vectors.into_iter().chain(p.to_axes()).flat_map(Vec3::to_array));
    results.extend(quats.into_iter().flat_map(Quat::to_array));
    results.extend([r * s, r.slerp(s, t), r.nlerp(s, t)].into_iter().flat_map(|r| [r.cos, r.sin]));
    results
}

#[test]
fn results_on_arbitrary_bits_match_the_pinned_hash() {
    let mut hash = 0u64;
    Cases::check(20_000, |cases| {
        let [p, q] =
            [(); 2].map(|()| Quat::new(cases.wild(), cases.wild(), cases.wild(), cases.wild()));
        let results = [
            scalars(cases.wild(), cases.wild(), cases.wild()),
            scalars(cases.within(8), cases.within(8), cases.within(1)),
            spatial(cases.wild_vec3(), cases.wild_vec3(), p, q, cases.wild()),
            spatial(cases.vec3(9), cases.vec3(9), cases.quat(), cases.quat(), cases.within(1)),
        ];
        for result in results.concat() {
            hash = (hash.rotate_left(29) ^ result.raw() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    });
    assert_eq!(hash, 17_592_872_074_417_307_745);
}

#[test]
fn the_value_outside_the_range_panics_nothing() {
    let foreign = Fx::from_raw(i64::MIN);
    let (vector, quat) = (Vec3::splat(foreign), Quat::new(foreign, foreign, foreign, foreign));
    assert_eq!(quat.normalize(), Quat::new(-Fx::HALF, -Fx::HALF, -Fx::HALF, -Fx::HALF));
    assert_eq!(spatial(vector, vector, quat, quat, foreign)[0], Fx::MAX);
    assert_eq!(scalars(foreign, foreign, foreign)[0], Fx::MIN);
}
