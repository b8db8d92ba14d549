//! Seeded inputs of every magnitude, and a comparison in epsilons.

use retick::math::{Fx, Quat, Vec2, Vec3};

/// Raw values at which something changes, including `i64::MIN`, which only foreign bytes can hold.
pub fn edges() -> Vec<Fx> {
    let landmarks =
        [0, 1 << 16, 1 << 31, 1 << 32, 3 << 31, 1 << 47, 1 << 48, 1 << 62, i64::MAX - 1];
    let angles = [Fx::FRAC_PI_4, Fx::FRAC_PI_2, Fx::PI].map(Fx::raw);
    let around = landmarks.into_iter().chain(angles).flat_map(|raw| [raw - 1, raw, raw + 1]);
    around.flat_map(|raw| [raw, -raw]).chain([i64::MIN]).map(Fx::from_raw).collect()
}

pub struct Cases {
    state: u64,
    edges: Vec<Fx>,
}

impl Cases {
    /// Runs a property `count` times, on the same inputs each run.
    pub fn check(count: usize, mut property: impl FnMut(&mut Self)) {
        let mut cases = Self { state: 0, edges: edges() };
        (0..count).for_each(|_| property(&mut cases));
    }

    /// SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Any bit pattern, with every magnitude equally likely and an edge one time in four.
    pub fn wild(&mut self) -> Fx {
        let choice = self.bits();
        match choice % 4 {
            0 => self.edges[((choice >> 8) % self.edges.len() as u64) as usize],
            _ => Fx::from_raw(self.bits() as i64 >> ((choice >> 8) % 64)),
        }
    }

    /// Any value that arithmetic can produce.
    pub fn any(&mut self) -> Fx {
        self.wild().max(Fx::MIN)
    }

    /// Uniform within ±`bound`.
    pub fn within(&mut self, bound: i64) -> Fx {
        Fx::from_raw(self.bits() as i64 % (bound << 32))
    }

    pub fn vec2(&mut self, bound: i64) -> Vec2 {
        Vec2::new(self.within(bound), self.within(bound))
    }

    pub fn vec3(&mut self, bound: i64) -> Vec3 {
        self.vec2(bound).extend(self.within(bound))
    }

    pub fn wild_vec3(&mut self) -> Vec3 {
        Vec3::new(self.wild(), self.wild(), self.wild())
    }

    pub fn quat(&mut self) -> Quat {
        Quat::new(self.within(1), self.within(1), self.within(1), self.within(1)).normalize()
    }
}

pub const RAW_PER_UNIT: f64 = 4_294_967_296.0;

#[track_caller]
pub fn assert_close(got: Fx, want: f64, epsilons: f64) {
    let error = (got.raw() as f64 - want * RAW_PER_UNIT).abs();
    assert!(error <= epsilons, "got {got}, want {want}: {error} epsilons out, {epsilons} allowed");
}

pub fn precise(vector: Vec3) -> glam::DVec3 {
    vector.to_array().map(Fx::to_f64).into()
}

#[track_caller]
pub fn assert_close_vec3(got: Vec3, want: glam::DVec3, epsilons: f64) {
    for axis in 0..3 {
        assert_close(got[axis], want[axis], epsilons);
    }
}

/// What the operators promise for an exact raw result.
pub fn saturated(raw: i128) -> Fx {
    Fx::from_raw(raw.clamp(-i128::from(i64::MAX), i64::MAX.into()) as i64)
}

pub fn wide(value: Fx) -> i128 {
    value.raw().into()
}
