//! Eight joints in lanes. Every kind is some of these: a pin that holds two anchors together, a
//! slide along each axis of one frame, and a turn about each axis of another.

use bytemuck::Zeroable;
use retick::State;
use retick::math::Fx;

use super::bodies::{BodyPair, InertiaLanes, Slots};
use super::constants::{MOST_SPEED, Pull, StepConstants};
use super::freedom::{FreedomLanes, FreedomRules, put};
use super::vector::{Matrix, Rotor, Vector, each};
use crate::format::{IMPULSE_CLAMP, ONE, SPEED_BITS};
use crate::lanes::{Lanes, Quad, Row};

/// What holds a joint's freedoms. It lasts until the joint or one of its bodies changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct JointPlan {
    /// The spring of a pin, whether it stays soft when the solver relaxes, and its most impulse.
    pub pin: Option<(Pull, bool, i32)>,
    pub slides: [FreedomRules; 3],
    /// In two dimensions only the first counts.
    pub turns: [FreedomRules; 3],
    /// Whether the first slide runs from one anchor to the other.
    pub radial: bool,
    /// Whether the last two turns measure how far the second body's axis has left the first's.
    pub aligned: bool,
    /// The velocity at which a pin moves the second anchor, in the first body's frame.
    pub drive: [i32; 3],
    pub share: i32,
    /// The reduced mass of the two bodies.
    pub mass: Fx,
    /// Turns are arcs on a rim of 2 to this power.
    pub rim_bits: u32,
}

/// Where a joint stands as a step begins, along the world's axes.
#[derive(Clone, Copy, Default)]
pub(crate) struct JointStance {
    pub slots: [u32; 2],
    /// From each centre to its anchor, and from the first anchor to the second.
    pub arms: [[i32; 3]; 2],
    pub gap: [i32; 3],
    /// The velocity at which a pin moves the second anchor.
    pub drive: [i32; 3],
    /// Both turn with the first body.
    pub slide_axes: [[i32; 3]; 3],
    pub turn_axes: [[i32; 3]; 3],
    /// Turns with the second body.
    pub second_axis: [i32; 3],
    pub arcs: [i32; 3],
}

/// A joint's impulses in a substep.
#[derive(State, Clone, Copy)]
pub(crate) struct Impulses<const D: usize, const A: usize> {
    /// Those of each freedom's spring, motor and limits. A pin's take the place of the slides'
    /// springs.
    pub slides: [[i32; 3]; D],
    pub turns: [[i32; 3]; A],
    /// Their sums on the second body, along the world's axes.
    pub force: [i32; D],
    pub torque: [i32; A],
}

impl<const D: usize, const A: usize> Impulses<D, A> {
    pub const NONE: Self =
        Self { slides: [[0; 3]; D], turns: [[0; 3]; A], force: [0; D], torque: [0; A] };
}

#[derive(Clone, Copy, Zeroable)]
struct JointInputs<const D: usize> {
    slots: Slots,
    pins: bool,
    /// Whether any pin has a bound on its force.
    slips: bool,
    slides: bool,
    turns: bool,
    is_radial: bool,
    share: Row,
    rim: Row,
    radial: Row,
    aligned: Row,
    arms: [[Row; D]; 2],
    gap: [Row; D],
    /// The three words of a [`Pull`], the mask of those that stay soft, and the most impulse.
    pin: [Row; 5],
    pin_impulse: [Row; D],
    drive: [Row; D],
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct JointBatch<const D: usize, const A: usize> {
    given: JointInputs<D>,
    agility: [[[Row; A]; A]; 2],
    per_rim: [Row; 2],
    /// The longest lever of each body.
    reach: [Row; 2],
    /// What each body's spin adds to a turn, in Q12.20.
    gearing: [Row; 2],
    /// For each axis of the pin, as of a contact.
    pin_levers: [[[Row; A]; 2]; D],
    pin_responses: [[[Row; A]; 2]; D],
    pin_mass: [[Row; D]; D],
    pin_bias: [Row; D],
    turns: [FreedomLanes<A>; A],
    /// As the step began, and now.
    turn_axes: [[[Row; A]; A]; 2],
    slide_axes: [[[Row; D]; D]; 2],
    second_axis: [Row; A],
    slides: [FreedomLanes<A>; D],
    /// What the joint does to its second body in a substep: a push, and a turn on the joint's rim.
    force: [Row; D],
    torque: [Row; A],
}

#[inline(always)]
fn first<const N: usize>(parts: [i32; 3]) -> [i32; N] {
    each!(at in N => parts[at])
}

impl<const D: usize, const A: usize> JointBatch<D, A> {
    pub fn clear(&mut self) {
        self.given = Zeroable::zeroed();
        self.turns.iter_mut().chain(&mut self.slides).for_each(|freedom| freedom.uses = [false; 3]);
    }

    #[inline(always)]
    pub fn set(
        &mut self,
        lane: usize,
        plan: &JointPlan,
        stance: &JointStance,
        held: &Impulses<D, A>,
    ) {
        let given = &mut self.given;
        [given.slots[0][lane], given.slots[1][lane]] = stance.slots;
        (given.share.0[lane], given.rim.0[lane]) = (plan.share, 1 << plan.rim_bits);
        (0..2).for_each(|side| put(&mut given.arms[side], lane, first(stance.arms[side])));
        put(&mut given.gap, lane, first(stance.gap));
        if let Some((pull, stays_soft, most)) = plan.pin {
            let [rate, reach, mass_scale] = pull.words();
            put(&mut given.pin, lane, [rate, reach, mass_scale, -i32::from(stays_soft), most]);
            put(&mut given.drive, lane, first(stance.drive));
            given.slips |= most < IMPULSE_CLAMP;
            put(
                &mut given.pin_impulse,
                lane,
                each!(at in D => held.slides[at][0].clamp(-most, most)),
            );
            given.pins = true;
        } else {
            if !std::mem::replace(&mut given.slides, true) {
                self.slide_axes[0] = Zeroable::zeroed();
            }
            (given.radial.0[lane], given.is_radial) =
                (-i32::from(plan.radial), given.is_radial | plan.radial);
            for at in (0..D).filter(|&at| !plan.slides[at].is_free()) {
                put(&mut self.slide_axes[0][at], lane, first(stance.slide_axes[at]));
                self.slides[at].set(lane, &plan.slides[at], 0, held.slides[at]);
            }
        }
        for at in (0..A).filter(|&at| !plan.turns[at].is_free()) {
            if !std::mem::replace(&mut given.turns, true) && A == 3 {
                (self.turn_axes[0], self.second_axis) = Zeroable::zeroed();
            }
            self.turns[at].set(lane, &plan.turns[at], stance.arcs[at], held.turns[at]);
        }
        if A == 3 && given.turns {
            (0..A)
                .for_each(|at| put(&mut self.turn_axes[0][at], lane, first(stance.turn_axes[at])));
            put(&mut self.second_axis, lane, first(stance.second_axis));
            given.aligned.0[lane] = -i32::from(plan.aligned);
        }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Impulses<D, A> {
        let mut slides = each!(at in D => self.slides[at].impulses_of(lane));
        (0..D).for_each(|at| slides[at][0] += self.given.pin_impulse[at].0[lane]);
        Impulses {
            slides,
            turns: each!(at in A => self.turns[at].impulses_of(lane)),
            force: each!(at in D => self.force[at].0[lane]),
            torque: each!(at in A => self.torque[at].0[lane]),
        }
    }

    #[inline(always)]
    pub fn prepare<L: Lanes>(&mut self, inertias: &[Quad]) {
        let inertias =
            InertiaLanes::<L, A>::gather(inertias, &self.given.slots, L::load(&self.given.share));
        for (side, InertiaLanes { agility, per_rim, reach, .. }) in inertias.into_iter().enumerate()
        {
            agility.store(&mut self.agility[side]);
            per_rim.store(&mut self.per_rim[side]);
            reach.store(&mut self.reach[side]);
            let gearing = L::load(&self.given.rim).mul::<11>(per_rim);
            (if side == 0 { gearing.negated() } else { gearing }).store(&mut self.gearing[side]);
        }
        // In the plane every turn is about z, however the bodies move.
        if A == 1 && self.given.turns {
            let levers = each!(side in 2 => Vector([L::load(&self.gearing[side]); A]));
            self.turns[0].aim(levers, &each!(side in 2 => inertias[side].agility), 0);
        }
    }

    /// Brings the geometry up to date with how far the bodies have moved.
    #[inline(always)]
    pub fn follow<L: Lanes>(&mut self, travels: &[Quad], constants: &StepConstants) {
        let (moved, seconds) = (
            BodyPair::<L, D, A>::gather(travels, &self.given.slots),
            L::splat(constants.substep_seconds),
        );
        let arcs = each!(side in 2 => moved.spins[side].mul::<28>(seconds));
        let rotors = each!(side in 2 => Rotor::new(arcs[side], L::load(&self.per_rim[side])));
        let first_arms = each!(side in 2 => Vector::<L, D>::load(&self.given.arms[side]));
        let arms = each!(side in 2 => rotors[side].turn(first_arms[side]));
        let swung = (arms[1] - first_arms[1]) - (arms[0] - first_arms[0]);
        let gap = Vector::load(&self.given.gap) + moved.relative().mul::<28>(seconds) + swung;
        let agility = each!(side in 2 => Matrix::load(&self.agility[side]));
        if self.given.pins {
            self.follow_pin(arms, gap, &agility);
        }
        if self.given.slides {
            self.follow_slides(arms, gap, rotors[0], &agility);
        }
        if self.given.turns {
            self.follow_turns(&arcs, rotors, &agility);
        }
    }

    #[inline(always)]
    fn in_rims<L: Lanes, const N: usize>(&self, side: usize, length: Vector<L, N>) -> Vector<L, N> {
        length.within(L::load(&self.reach[side])).mul::<1>(L::load(&self.per_rim[side]))
    }

    #[inline(always)]
    fn follow_pin<L: Lanes>(
        &mut self,
        arms: [Vector<L, D>; 2],
        gap: Vector<L, D>,
        agility: &[Matrix<L, A>; 2],
    ) {
        // The identity is what the masses give, as their shares add up to one. Only the lower
        // triangle is filled.
        let mut give = Matrix(
            each!(at in D => Vector::<L, D>(each!(part in D => L::splat(i32::from(at == part) << 20)))),
        );
        for side in 0..2 {
            let (arm, zero) = (self.in_rims(side, arms[side]), L::splat(0));
            let arm = if side == 0 { Vector::zero() - arm } else { arm }.0;
            // The arm crossed with each of the world's axes.
            let (x, y, z) = (arm[0], arm[1], arm[D - 1]);
            let crossed = [[zero, z, y.negated()], [z.negated(), zero, x], [y, x.negated(), zero]];
            let levers = each!(at in D => Vector::<L, A>::of(&crossed[at][3 - A..]));
            for at in 0..D {
                let response = agility[side].apply::<30>(levers[at]);
                levers[at].store(&mut self.pin_levers[at][side]);
                response.store(&mut self.pin_responses[at][side]);
                for (entry, lever) in give.0[at].0.iter_mut().zip(&levers[..=at]) {
                    *entry = *entry + L::round::<30>(lever.dot(response));
                }
            }
        }
        give.inverse().store(&mut self.pin_mass);
        let pull = gap.within(L::load(&self.given.pin[1])).mul::<18>(L::load(&self.given.pin[0]));
        (pull - Vector::load(&self.given.drive)).store(&mut self.pin_bias);
    }

    #[inline(always)]
    fn follow_slides<L: Lanes>(
        &mut self,
        arms: [Vector<L, D>; 2],
        gap: Vector<L, D>,
        rotor: Rotor<L, A>,
        agility: &[Matrix<L, A>; 2],
    ) {
        let radial = L::load(&self.given.radial);
        // A slide pushes the first body where the second anchor is now.
        let arms = [arms[0].or_else(radial, arms[0] + gap), arms[1]];
        // Inside the loop, it would be hoisted out and worked out whether it is wanted or not.
        let outward = if self.given.is_radial { gap.direction() } else { gap };
        for at in 0..D {
            if self.slides[at].is_used() {
                let mut axis = rotor.turn(Vector::load(&self.slide_axes[0][at]));
                if at == 0 {
                    axis = outward.or_else(radial, axis);
                }
                let levers = [
                    self.in_rims(0, axis.cross::<A>(arms[0])),
                    self.in_rims(1, arms[1].cross(axis)),
                ];
                let slide = &mut self.slides[at];
                slide.aim(
                    each!(side in 2 => levers[side].mul::<10>(L::splat(1))),
                    agility,
                    1 << 20,
                );
                L::round::<30>(gap.dot(axis)).store(&mut slide.value);
                axis.store(&mut self.slide_axes[1][at]);
            }
        }
    }

    #[inline(always)]
    fn follow_turns<L: Lanes>(
        &mut self,
        arcs: &[Vector<L, A>; 2],
        rotors: [Rotor<L, A>; 2],
        agility: &[Matrix<L, A>; 2],
    ) {
        let mut tilt = Vector::zero();
        for (at, turn) in self.turns.iter_mut().enumerate() {
            let mut axis = Vector::axis(0);
            if A == 3 {
                axis = rotors[0].turn(Vector::load(&self.turn_axes[0][at]));
                axis.store(&mut self.turn_axes[1][at]);
                if at == 0 {
                    tilt = axis.cross::<A>(rotors[1].turn(Vector::load(&self.second_axis)));
                }
                if !turn.is_used() {
                    continue;
                }
                turn.aim(
                    each!(side in 2 => axis.mul::<30>(L::load(&self.gearing[side]))),
                    agility,
                    0,
                );
            }
            let mut value = L::load(&turn.first_value) + turn.turned(arcs);
            if at > 0 {
                let off_axis = L::round::<30>(tilt.dot(axis)).mul::<30>(L::load(&self.given.rim));
                value = L::load(&self.given.aligned).select(off_axis, value);
            }
            value.store(&mut turn.value);
        }
    }

    #[inline(always)]
    fn push_pin<L: Lanes>(&self, pair: &mut BodyPair<L, D, A>, impulse: Vector<L, D>) {
        for side in 0..2 {
            let gain = each!(part in A => {
                let responses = Vector(each!(at in D => L::load(&self.pin_responses[at][side][part])));
                L::round_within::<20>(responses.dot(impulse), MOST_SPEED << SPEED_BITS)
            });
            pair.spin_up(side, Vector(gain));
        }
    }

    /// Joints apply their whole impulse anew in each substep, as their levers have turned.
    #[inline(always)]
    pub fn warm_start<L: Lanes>(&self, velocities: &mut [Quad]) {
        let (mut pair, mut push) =
            (BodyPair::<L, D, A>::gather(velocities, &self.given.slots), Vector::zero());
        for turn in &self.turns {
            if turn.is_used() {
                turn.warm_start(&mut pair);
            }
        }
        for (slide, axis) in self.slides.iter().zip(&self.slide_axes[1]) {
            if slide.is_used() {
                push = push + Vector::load(axis).mul::<30>(slide.warm_start(&mut pair));
            }
        }
        if self.given.pins {
            self.push_pin(&mut pair, Vector::load(&self.given.pin_impulse));
            push = push + Vector::load(&self.given.pin_impulse);
        }
        pair.scatter(push, L::load(&self.given.share), velocities, &self.given.slots);
    }

    /// Returns the change of the pin's impulse.
    #[inline(always)]
    fn solve_pin<L: Lanes>(&mut self, pair: &BodyPair<L, D, A>, pulls: bool) -> Vector<L, D> {
        let soft = if pulls { L::splat(-1) } else { L::load(&self.given.pin[3]) };
        let turning = Vector(each!(at in D => L::round::<30>(pair.turning(&self.pin_levers[at]))));
        let speed = pair.relative() + Vector::load(&self.pin_bias).and(soft) + turning;
        let held = Vector::load(&self.given.pin_impulse);
        let rigid = held - Matrix::load(&self.pin_mass).apply::<30>(speed);
        let mass_scale = soft.select(L::load(&self.given.pin[2]), L::splat(ONE));
        let (mut impulse, most) = (rigid.mul::<30>(mass_scale), L::load(&self.given.pin[4]));
        // A bound on the force is on its length. Clamping each part alone would favour the
        // diagonals.
        if self.given.slips {
            let direction = impulse.direction();
            let slips = L::round::<30>(impulse.dot(direction))
                .greater(most)
                .and(L::splat(IMPULSE_CLAMP).greater(most));
            impulse = direction.mul::<30>(most).or_else(slips, impulse);
        }
        let impulse = impulse.within(most);
        impulse.store(&mut self.given.pin_impulse);
        impulse - held
    }

    /// With `pulls`, also draws each joint back toward where it should be. What holds hardest comes
    /// last.
    #[inline(always)]
    pub fn solve<L: Lanes>(
        &mut self,
        velocities: &mut [Quad],
        constants: &StepConstants,
        pulls: bool,
    ) {
        let (mut pair, mut push) =
            (BodyPair::<L, D, A>::gather(velocities, &self.given.slots), Vector::zero());
        for turn in &mut self.turns {
            if turn.is_used() {
                turn.solve(&mut pair, L::splat(0), constants, pulls);
            }
        }
        // No lane has both a pin and a slide, so the two need not wait for each other.
        let pinned = if self.given.pins { self.solve_pin(&pair, pulls) } else { Vector::zero() };
        for (slide, axis) in self.slides.iter_mut().zip(&self.slide_axes[1]) {
            if slide.is_used() {
                let axis = Vector::load(axis);
                let speed = L::round::<30>(pair.relative().dot(axis));
                push = push + axis.mul::<30>(slide.solve(&mut pair, speed, constants, pulls));
            }
        }
        if self.given.pins {
            self.push_pin(&mut pair, pinned);
            push = push + pinned;
        }
        pair.scatter(push, L::load(&self.given.share), velocities, &self.given.slots);
    }

    #[inline(always)]
    pub fn finish<L: Lanes>(&mut self) {
        let (mut force, mut torque) =
            (Vector::<L, D>::load(&self.given.pin_impulse), Vector::<L, A>::zero());
        for (slide, axis) in self.slides.iter().zip(&self.slide_axes[1]) {
            if slide.is_used() {
                force = force + Vector::load(axis).mul::<30>(slide.impulse());
            }
        }
        for (turn, axis) in self.turns.iter().zip(&self.turn_axes[1]) {
            if turn.is_used() {
                torque = torque
                    + if A == 1 { Vector::axis(0) } else { Vector::load(axis) }
                        .mul::<30>(turn.impulse());
            }
        }
        force.store(&mut self.force);
        torque.store(&mut self.torque);
    }
}
