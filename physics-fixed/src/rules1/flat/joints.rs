//! The joints of this step: which are live, and in what order they are solved.

use retick::math::{Fx, Vec2};
use retick::{Entity, Stage, World};

use super::linkage::{End, Linkage};
use super::movers::{Activity, Movers};
use super::roster::Roster;
use super::state::JointLoad;
use crate::flat::geometry::Local;
use crate::flat::{Body, Joint, transform_of};
use crate::format::Units;
use crate::pair_table::PairTable;

#[derive(Default)]
pub struct Joints {
    /// The pairs of bodies that must not collide, the lesser entity first.
    apart: Vec<[Entity; 2]>,
    table: PairTable,
    pub live: Vec<Linkage>,
}

fn ordered([a, b]: [Entity; 2]) -> [Entity; 2] {
    if a.bits() < b.bits() { [a, b] } else { [b, a] }
}

impl Joints {
    pub fn index(&mut self, joints: &[Joint]) {
        self.apart.clear();
        self.apart.extend(
            joints.iter().filter(|joint| !joint.collide).map(|joint| ordered(joint.bodies)),
        );
        self.table.rebuild(self.apart.len(), |place| self.apart[place]);
    }

    /// Whether a joint stops these two bodies from colliding.
    pub fn keeps_apart(&self, bodies: [Entity; 2]) -> bool {
        self.table.find(ordered(bodies), |place| self.apart[place]).is_some()
    }

    /// Lists the joints that can move a body. `load_scale` is the square of the world's pace.
    pub fn prepare(
        &mut self,
        world: &World,
        roster: &Roster,
        movers: &Movers,
        units: &Units,
        load_scale: Fx,
    ) {
        self.live.clear();
        let loads = world.column::<JointLoad>();
        let mut cursor = 0;
        for (entity, joint) in
            world.iter::<Joint>().filter(|(_, joint)| joint.bodies[0] != joint.bodies[1])
        {
            let rows = joint.bodies.map(|body| world.column::<Body>().row_of(body));
            if !rows
                .iter()
                .flatten()
                .any(|&row| movers.activity(row) == Activity::Awake && roster.builds[row].mass != 0)
            {
                continue;
            }
            let end = |side: usize| {
                let pose = transform_of(world, joint.bodies[side])?;
                let (position, rotation) = (
                    pose.position.map(|at| units.confine(at)),
                    Local::from_rotation(pose.rotation),
                );
                let awake = rows[side].filter(|&row| movers.activity(row) == Activity::Awake);
                let moving = awake.map(|row| (row as u32 + 1, &roster.builds[row]));
                Some((End::new(moving, rotation, joint.anchors[side], units), position))
            };
            if let (Some((a, from)), Some((b, to)), Some(row)) =
                (end(0), end(1), loads.row_near(entity, &mut cursor))
            {
                let pace =
                    rows.iter().flatten().find_map(|&row| movers.pace(row)).unwrap_or(Fx::ONE);
                let offset: Vec2 = to - from;
                let load = loads.rows()[row].times(load_scale);
                self.live.push(Linkage::new(joint, [a, b], offset, (row, load), pace, units));
            }
        }
    }

    pub fn store(&self, stage: &mut Stage, load_scale: Fx) {
        for linkage in &self.live {
            *stage.column_mut::<JointLoad>().row_mut(linkage.load_row) =
                linkage.load.times(load_scale.recip());
        }
    }
}

impl JointLoad {
    fn times(self, factor: Fx) -> Self {
        let [angle, spring, motor, lower, upper] =
            [self.angle, self.spring, self.motor, self.lower, self.upper]
                .map(|impulse| impulse * factor);
        Self { point: self.point * factor, angle, spring, motor, lower, upper }
    }
}
