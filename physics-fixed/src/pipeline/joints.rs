//! The joints of a step: which are live, how they stand, and what they bore.

use retick::math::{Fx, Vec3};
use retick::{Entity, Stage, State, World};

use super::body_table::{BodyTable, rim_bits_for};
use super::changes::{Versions, digest, versions};
use super::dimension::{Blueprint, Dimension, Freedom, Turn, per_axis};
use super::mover::{Activity, Mover, pose_digest};
use super::movers::Movers;
use super::no_collide::NoCollidePairs;
use super::plan::{PlanInputs, plan};
use super::state::{Broken, Load};
use super::tracker::seal;
use crate::colour::{ConstraintLink, IMMOVABLE};
use crate::format::{MAX_REACH, SPEED_CLAMP, Units};
use crate::joint::JointBreak;
use crate::solver::{Impulses, JointPlan, JointStance, Solver, StepConstants};
use crate::vector::V3;

/// One body of a joint.
#[derive(Clone, Copy)]
struct JointEnd {
    /// None for a static body, whose pose is then here.
    row: Option<u32>,
    position: V3,
    turn: Turn,
    /// From the centre of mass, unturned, and the rim within which that lies.
    anchor: [i32; 3],
    rim_bits: u32,
}

/// What a step reads of a joint whose bodies both exist.
struct Linkage {
    ends: [JointEnd; 2],
    /// Its row among the joints, and among the loads.
    row: u32,
    load: u32,
    /// Stands for its definition and its static body.
    digest: u32,
    is_fragile: bool,
}

/// A joint as it was last seen in its row, and what has been worked out from that.
struct CachedJoint<S: Dimension> {
    terms: Option<PlanInputs>,
    plan: JointPlan,
    /// Whether anything acts on a turn, and whether that needs its angle.
    turns: bool,
    needs_angles: bool,
    digest: u32,
    joint: S::Joint,
    options: S::JointOptions,
    blueprint: Blueprint,
}

#[derive(Default)]
pub(super) struct Joints<S: Dimension> {
    source: (Versions, [u64; 2]),
    known: Vec<CachedJoint<S>>,
    whole: Vec<Linkage>,
    pub apart: NoCollidePairs,
    /// The places in `whole` of those that can move a body in this step.
    live: Vec<u32>,
    links: Vec<ConstraintLink>,
    pub broken: Vec<JointBreak>,
}

impl<S: Dimension> CachedJoint<S> {
    fn new(joint: &S::Joint, options: &S::JointOptions) -> Self {
        let blueprint = S::blueprint(joint, options);
        Self {
            terms: None,
            plan: JointPlan::default(),
            turns: blueprint.turns != [Freedom::default(); 3],
            needs_angles: blueprint
                .turns
                .iter()
                .any(|turn| turn.spring.is_some() || turn.limits.is_some()),
            digest: digest(digest(0, joint), options) as u32,
            joint: *joint,
            options: *options,
            blueprint,
        }
    }
}

impl<S: Dimension> Joints<S> {
    /// `generations` are those of the body table and the level.
    #[inline]
    pub fn refresh<const D: usize, const A: usize>(
        &mut self,
        world: &World,
        body_table: &BodyTable<S>,
        generations: [u64; 2],
        units: &Units,
    ) {
        let joints = world.column::<S::Joint>();
        if joints.rows().is_empty() && self.known.is_empty() {
            return;
        }
        let each = [
            joints.version(),
            world.column::<S::JointOptions>().version(),
            world.column::<Load<D, A>>().entities_version(),
        ];
        let source: (Versions, _) = (versions(each), generations);
        if source.0.is_none() || source != self.source {
            self.source = source;
            self.rebuild::<D, A>(world, body_table, units);
        }
    }

    fn rebuild<const D: usize, const A: usize>(
        &mut self,
        world: &World,
        body_table: &BodyTable<S>,
        units: &Units,
    ) {
        let (bodies, all_options, loads) = (
            world.column::<S::Body>(),
            world.column::<S::JointOptions>(),
            world.column::<Load<D, A>>(),
        );
        self.known.truncate(world.column::<S::Joint>().rows().len());
        self.whole.clear();
        self.apart.clear();
        // A joint that is as it was keeps its blueprint and its plan.
        let (mut cursor, plain) = (0, S::JointOptions::default());
        for (row, (entity, joint)) in world.iter::<S::Joint>().enumerate() {
            let options = all_options.get(entity).unwrap_or(&plain);
            match self.known.get_mut(row) {
                Some(known) if known.joint.same(joint) && known.options.same(options) => {}
                Some(known) => *known = CachedJoint::new(joint, options),
                None => self.known.push(CachedJoint::new(joint, options)),
            }
            let (CachedJoint { blueprint, digest: own, .. }, joined) =
                (&self.known[row], S::joined(joint));
            let mut seal = u64::from(*own);
            let ends = [0, 1].map(|side| {
                let (row, mut position, mut turn) =
                    (bodies.row_of(joined[side]), Vec3::ZERO, S::UNTURNED);
                if row.is_none() {
                    (_, position, turn) = S::scenery(world, joined[side])?;
                    // A static body has no row whose pose could be sealed later, so moving it must
                    // change this.
                    seal = digest(seal, &(position, turn));
                }
                let centre = row.map_or([0; 3], |row| body_table.rows.specs[row].centre);
                let anchor = per_axis::<S, _>(|axis| {
                    units.length(blueprint.anchors[side][axis]).clamp(-MAX_REACH, MAX_REACH)
                        - centre[axis]
                });
                let position = V3(per_axis::<S, _>(|axis| units.confine(position[axis]).raw()));
                Some(JointEnd {
                    row: row.map(|row| row as u32),
                    position,
                    turn,
                    anchor,
                    rim_bits: rim_bits_for(V3::from(anchor).length()),
                })
            });
            if let ([Some(a), Some(b)], Some(load), true) =
                (ends, loads.row_near(entity, &mut cursor), joined[0] != joined[1])
            {
                let is_fragile = blueprint.strength != [None; 2];
                self.whole.push(Linkage {
                    ends: [a, b],
                    row: row as u32,
                    load: load as u32,
                    digest: seal as u32,
                    is_fragile,
                });
                if !blueprint.collide {
                    self.apart.add(joined);
                }
            }
        }
        self.apart.index();
    }

    /// The rows of the bodies of each joint that has both, with none for a static body.
    pub fn rows(&self) -> impl Iterator<Item = [Option<u32>; 2]> {
        self.whole.iter().map(|linkage| linkage.ends.map(|end| end.row))
    }

    /// Lists the sleeping bodies whose joint, or its other body, is not as they left it.
    pub fn find_disturbed<const D: usize, const A: usize>(
        &self,
        world: &World,
        body_table: &BodyTable<S>,
        movers: &Movers<D>,
        disturbed: &mut Vec<u32>,
    ) {
        if movers.activities.is_empty() || self.whole.is_empty() {
            return;
        }
        let (bodies, loads) =
            (world.column::<S::Body>().rows(), world.column::<Load<D, A>>().rows());
        for linkage in &self.whole {
            let rows = || linkage.ends.iter().filter_map(|end| end.row);
            let mut sleepers =
                rows().filter(|&row| movers.activity(row as usize) == Activity::Asleep).peekable();
            let stirs = |row: u32| movers.stirs_in::<S>(bodies, body_table, row as usize);
            if sleepers.peek().is_some()
                && (rows().any(stirs)
                    || linkage.seal::<S>(bodies) != loads[linkage.load as usize].seal)
            {
                disturbed.extend(sleepers);
            }
        }
    }

    /// Seals the joints of the bodies that have just fallen asleep.
    pub fn seal_sleepers<const D: usize, const A: usize>(
        &self,
        stage: &mut Stage,
        fell_asleep: impl Fn(u32) -> bool,
    ) {
        for linkage in self
            .whole
            .iter()
            .filter(|linkage| linkage.ends.iter().filter_map(|end| end.row).any(&fell_asleep))
        {
            let seal = linkage.seal::<S>(stage.column().rows());
            stage.column_mut::<Load<D, A>>().row_mut(linkage.load as usize).seal = seal;
        }
    }

    /// Finds the joints that can move a body, and fits their bodies' rims to them.
    fn find_live<const D: usize>(
        &mut self,
        world: &World,
        body_table: &BodyTable<S>,
        movers: &mut Movers<D>,
        units: &Units,
    ) {
        let (bodies, specs) = (world.column::<S::Body>().rows(), &body_table.rows.specs);
        for (linkage, place) in self.whole.iter().zip(0..) {
            let rows =
                || linkage.ends.iter().filter_map(|end| Some((end.row? as usize, end.rim_bits)));
            if !movers.activities.is_empty() {
                for (row, _) in rows().filter(|&(row, _)| movers.activities[row] != Activity::Awake)
                {
                    movers.list[row] = Mover::at_rest::<S>(
                        &bodies[row],
                        &specs[row],
                        movers.activities[row],
                        units,
                    );
                }
            }
            if !rows().any(|(row, _)| movers.list[row].yields) {
                continue;
            }
            self.live.push(place);
            for (row, rim_bits) in rows() {
                movers.list[row].join::<S>(&bodies[row], &specs[row], rim_bits, units);
            }
            let blueprint = &self.known[linkage.row as usize].blueprint;
            if let (None, false, Some(row)) = (blueprint.pin, blueprint.radial, linkage.ends[0].row)
            {
                // A slide pushes its first body from wherever the second has got to.
                let (arms, gap) = linkage.measure::<S, D>(movers, units).1;
                // A quarter is added below, for what it slides within the step.
                let reach = (arms[0] + gap).length();
                movers.list[row as usize].join::<S>(
                    &bodies[row as usize],
                    &specs[row as usize],
                    rim_bits_for(reach + reach / 4),
                    units,
                );
            }
        }
    }

    /// Hands the live joints to the solver. `load_scale` is the square of the world's pace.
    #[inline]
    pub fn prepare<const D: usize, const A: usize>(
        &mut self,
        world: &World,
        body_table: &BodyTable<S>,
        movers: &mut Movers<D>,
        solver: &mut Solver<D, A>,
        (units, constants): (&Units, &StepConstants),
        load_scale: Fx,
    ) {
        self.live.clear();
        if self.whole.is_empty() {
            return;
        }
        self.find_live(world, body_table, movers, units);
        self.links.clear();
        for linkage in self.live.iter().map(|&place| &self.whole[place as usize]) {
            let bodies = [0, 1].map(|side| {
                let Some(row) = linkage.ends[side].row else { return IMMOVABLE };
                let slot = movers.slot(row as usize, body_table, &mut solver.bodies, units);
                if movers.list[row as usize].yields { slot } else { IMMOVABLE }
            });
            let known = &self.known[linkage.row as usize];
            self.links.push(ConstraintLink {
                bodies,
                costly: (known.turns || known.blueprint.pin.is_none()).into(),
                id: self.links.len() as u32,
            });
        }
        solver.link_joints(&self.links);
        let loads = world.column::<Load<D, A>>().rows();
        for (at, linkage) in self.live.iter().map(|&place| &self.whole[place as usize]).enumerate()
        {
            let (known, load) =
                (&mut self.known[linkage.row as usize], &loads[linkage.load as usize]);
            let terms = PlanInputs::new(linkage.ends.map(|end| end.row), movers, body_table, units);
            if known.terms != Some(terms) {
                (known.terms, known.plan) =
                    (Some(terms), plan::<S>(&known.blueprint, &terms, units, constants));
            }
            let stance = linkage.stance(known, movers, units);
            if load_scale == Fx::ONE && load.rim_bits == known.plan.rim_bits {
                solver.set_joint(at, &known.plan, &stance, &load.impulses);
            } else {
                // Turning impulses are in terms of a rim, so they are converted when that has
                // changed.
                let regear = Fx::from_raw(1 << (32 + load.rim_bits.min(30) - known.plan.rim_bits));
                solver.set_joint(
                    at,
                    &known.plan,
                    &stance,
                    &scaled(load.impulses, load_scale, load_scale * regear),
                );
            }
        }
    }

    /// The rows of the bodies of each live joint.
    pub fn live_rows(&self) -> impl Iterator<Item = [Option<u32>; 2]> {
        self.live.iter().map(|&place| self.whole[place as usize].ends.map(|end| end.row))
    }

    /// Keeps what each joint bore, and notes those that it was too much for.
    #[inline]
    pub fn store<const D: usize, const A: usize>(
        &mut self,
        stage: &mut Stage,
        solver: &Solver<D, A>,
        units: &Units,
        load_scale: Fx,
    ) {
        self.broken.clear();
        if self.live.is_empty() {
            return;
        }
        let (loads, mut too_much) = (stage.column_mut::<Load<D, A>>(), false);
        for (at, linkage) in self.live.iter().map(|&place| &self.whole[place as usize]).enumerate()
        {
            let (known, mut impulses) = (&self.known[linkage.row as usize], solver.get_joint(at));
            if load_scale != Fx::ONE {
                impulses = scaled(impulses, load_scale.recip(), load_scale.recip());
            }
            let load = loads.row_mut(linkage.load as usize);
            *load =
                Load { impulses, mass: known.plan.mass, rim_bits: known.plan.rim_bits, seal: 0 };
            too_much |= linkage.is_fragile && known.gives_way(load, units);
        }
        // A second pass, as the first has the stage borrowed for its loads.
        for linkage in
            self.live.iter().map(|&place| &self.whole[place as usize]).take_while(|_| too_much)
        {
            let (known, load) = (
                &self.known[linkage.row as usize],
                &stage.column::<Load<D, A>>().rows()[linkage.load as usize],
            );
            if known.gives_way(load, units) {
                let joint = stage.column::<S::Joint>().entities()[linkage.row as usize];
                self.broken.push(JointBreak { joint, bodies: S::joined(&known.joint) });
            }
        }
    }
}

/// The bodies of each joint that has both, which are the joints that a step works with.
pub(super) fn whole<S: Dimension, const D: usize, const A: usize>(
    world: &World,
) -> impl Iterator<Item = [Entity; 2]> {
    let exists = |body: &Entity| world.has::<S::Body>(*body) || S::scenery(world, *body).is_some();
    let loaded = world.iter::<S::Joint>().filter(|&(entity, _)| world.has::<Load<D, A>>(entity));
    loaded
        .map(|(_, joint)| S::joined(joint))
        .filter(move |bodies| bodies[0] != bodies[1] && bodies.iter().all(exists))
}

/// Takes away the joints that gave way in this step.
#[inline]
pub(super) fn remove_broken<S: Dimension, const D: usize, const A: usize>(stage: &mut Stage) {
    for place in 0..stage.list::<Broken<D>>().len() {
        let joint = stage.list::<Broken<D>>()[place].0.joint;
        stage.remove::<S::Joint>(joint);
        stage.remove::<S::JointOptions>(joint);
        stage.remove::<Load<D, A>>(joint);
    }
}

impl<S: Dimension> CachedJoint<S> {
    fn gives_way<const D: usize, const A: usize>(&self, load: &Load<D, A>, units: &Units) -> bool {
        load.reaction(units)
            .iter()
            .zip(self.blueprint.strength)
            .any(|(borne, most)| most.is_some_and(|most| borne.length() > most))
    }
}

impl Linkage {
    #[inline]
    fn seal<S: Dimension>(&self, bodies: &[S::Body]) -> u32 {
        seal(
            [self.digest, 0],
            self.ends.map(|end| end.row.map_or(0, |row| pose_digest::<S>(&bodies[row as usize]))),
        )
    }

    /// How the bodies are turned, each one's arm, and the way from the first anchor to the second.
    #[inline(always)]
    fn measure<S: Dimension, const D: usize>(
        &self,
        movers: &Movers<D>,
        units: &Units,
    ) -> ([Turn; 2], ([V3; 2], V3)) {
        let place = |end: &JointEnd| {
            let mover = end.row.map(|row| &movers.list[row as usize]);
            let (position, turn, centre) = mover
                .map_or((end.position, end.turn, [0; 3]), |mover| {
                    (mover.position, mover.turn, mover.centre)
                });
            (position, turn, V3::from(centre), S::rotate(turn, end.anchor.into()))
        };
        // The gap is held to 1,000 m, so that it fits a word even if a game has torn the bodies
        // apart.
        let (a, b, most) = (place(&self.ends[0]), place(&self.ends[1]), 2 * i64::from(MAX_REACH));
        let gap = per_axis::<S, _>(|axis| {
            let between = i64::from(units.length(Fx::from_raw(b.0.0[axis] - a.0.0[axis])));
            (between + (b.2.0[axis] + b.3.0[axis]) - (a.2.0[axis] + a.3.0[axis])).clamp(-most, most)
        });
        ([a.1, b.1], ([a.3, b.3], V3(gap)))
    }

    #[inline(always)]
    fn stance<S: Dimension, const D: usize>(
        &self,
        known: &CachedJoint<S>,
        movers: &Movers<D>,
        units: &Units,
    ) -> JointStance {
        let (turns, (arms, gap)) = self.measure::<S, D>(movers, units);
        let slot =
            |side: usize| self.ends[side].row.map_or(0, |row| movers.list[row as usize].slot);
        let mut stance = JointStance {
            slots: [slot(0), slot(1)],
            arms: [arms[0].words(), arms[1].words()],
            gap: gap.words(),
            ..JointStance::default()
        };
        if known.plan.drive != [0; 3] {
            stance.drive = S::rotate(turns[0], known.plan.drive.into()).words();
        }
        if known.needs_angles || known.plan.pin.is_none() || (D == 3 && known.turns) {
            let frames = S::frames(&known.joint, &known.options, turns, known.needs_angles);
            (stance.slide_axes, stance.turn_axes) =
                (frames.slides.map(V3::words), frames.turns.map(V3::words));
            stance.second_axis = frames.second_axis.words();
            stance.arcs = frames.angles.shrunk(30 - known.plan.rim_bits).words();
        }
        stance
    }
}

#[cold]
fn scaled<const D: usize, const A: usize>(
    held: Impulses<D, A>,
    linear: Fx,
    angular: Fx,
) -> Impulses<D, A> {
    let by = |factor: Fx| {
        move |impulse: i32| {
            (Fx::from_int(impulse) * factor).round_int().clamp(-4 * SPEED_CLAMP, 4 * SPEED_CLAMP)
        }
    };
    Impulses {
        slides: held.slides.map(|slide| slide.map(by(linear))),
        turns: held.turns.map(|turn| turn.map(by(angular))),
        force: held.force.map(by(linear)),
        torque: held.torque.map(by(angular)),
    }
}
