//! The scenes of the maths and of the random streams.

use retick::math::Transform3;
use retick::mix;
use retick::prelude::*;

use super::{Staged, play};

/// Every kind of operation, on numbers from the smallest to those that saturate. A tick is one draw
/// of them.
pub fn maths(ticks: u32) -> u64 {
    (0..ticks).fold(0, |hash, tick| {
        let numbers: [Fx; 9] = std::array::from_fn(|index| {
            let bits = mix(tick.into(), index as u64);
            let shift = if tick.is_multiple_of(4) { bits % 63 } else { 28 };
            Fx::from_raw((bits as i64).max(-i64::MAX) >> shift)
        });
        let results = scalars(numbers).into_iter().chain(spatial(numbers));
        results.fold(hash, |hash, result| mix(hash, result.raw() as u64))
    })
}

fn scalars([a, b, c, ..]: [Fx; 9]) -> Vec<Fx> {
    let arithmetic =
        [a + b, a - b, a * b, a / b, a % b, a.mul_div(b, c), a.lerp(b, c), a.round(), a.sqrt()];
    let functions = [
        a.sin(),
        a.cos(),
        b.tan(),
        b.asin(),
        c.acos(),
        a.atan2(b),
        c.exp(),
        a.ln(),
        b.pow(c),
        a.wrap_angle(),
    ];
    [&arithmetic[..], &functions].concat()
}

fn spatial([a, b, c, d, e, f, g, h, t]: [Fx; 9]) -> Vec<Fx> {
    let (u, v, flat) = (vec3(a, b, c), vec3(d, e, f), vec2(g, h));
    let (p, q, turn) =
        (Quat::from_scaled_axis(u), Quat::from_rotation_arc(u, v), Rot2::from_angle(t));
    let moved = Transform3::new(u, p).inverse() * Transform3::new(v, p.slerp(q, t));
    let vectors =
        [u.cross(v), u.normalize(), v.reflect(u), q * v, moved.position].map(Vec3::to_array);
    let plane = [(turn * flat).to_array(), flat.normalize().to_array(), [flat.length(), u.dot(v)]];
    [vectors.as_flattened(), plane.as_flattened(), &moved.rotation.to_array()].concat()
}

#[derive(State, Clone, Copy, Default)]
struct Rolls {
    whole: i32,
    way: Vec2,
    number: Fx,
    order: [u8; 5],
}

/// The world's stream and those of entities that come and go, which covers their ids too.
pub fn random(ticks: u32, engine_rules: u16) -> u64 {
    let setup = |sim: &mut Sim<Staged>| {
        sim.seed(0x5eed);
        sim.register::<Rolls>();
    };
    let tick = |sim: &mut Sim<Staged>| {
        if sim.dice().chance(fx!(0.2)) {
            sim.spawn(Prefab::new("roller"))
                .with(Rolls { order: [1, 2, 3, 4, 5], ..Rolls::default() });
        }
        sim.each(|cx, rolls: &mut Rolls| {
            let mut dice = cx.dice();
            dice.shuffle(&mut rolls.order);
            (rolls.whole, rolls.way) = (dice.int(-1000, i32::MAX), dice.direction());
            rolls.number = dice.between(fx!(-3), fx!(7));
            if dice.below(20) == 0 {
                cx.despawn_self();
            }
        });
    };
    play(Staged { setup, tick }, ticks, engine_rules)
}
