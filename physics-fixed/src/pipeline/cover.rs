//! After a step: a box for each body, such that two whose boxes are apart did not meet in it.

use retick::World;

use super::dimension::{Dimension, Kinetic, per_axis};
use super::level::StepLevel;
use super::mover::loose_box;
use super::sensors::SensorInput;
use super::stages::Step;
use crate::broad::Aabb;
use crate::vector::V3;

impl<S: Dimension, const D: usize, const A: usize> Step<S, D, A> {
    /// Sets `boxes` to one for each row. Only `with_paths` do they hold for sensors that move.
    pub(super) fn cover(
        &self,
        world: &World,
        level: &StepLevel<S, D>,
        with_paths: bool,
        boxes: &mut Vec<Aabb<D>>,
    ) {
        let Self { body_table, movers, constants: (units, _), .. } = self;
        let (bodies, specs) = (world.column::<S::Body>().rows(), &body_table.rows.specs);
        boxes.clear();
        let proxies = movers.proxies();
        // The usual case: each body has one collider, and all took part.
        if body_table.has_one_piece_each && proxies.len() == specs.len() {
            boxes.extend_from_slice(movers.boxes());
        } else {
            boxes.resize(specs.len(), Aabb::EMPTY);
            for (proxy, aabb) in proxies.iter().zip(movers.boxes()) {
                boxes[proxy.row as usize] = boxes[proxy.row as usize].union(aabb);
            }
            // One at rest that was far from all that moved got no proxy.
            for ((aabb, body), spec) in
                boxes.iter_mut().zip(bodies).zip(specs).filter(|((aabb, _), _)| aabb.is_empty())
            {
                let position =
                    V3(per_axis::<S, _>(|axis| units.confine(body.position()[axis]).raw()));
                *aabb = loose_box(position, spec.coarse_reach, units);
            }
        }
        if with_paths {
            let input =
                SensorInput { world, units, body_table, level, movers, apart: &self.joints.apart };
            boxes
                .iter_mut()
                .zip(0..)
                .for_each(|(aabb, row)| *aabb = aabb.union(&input.bounds(row)));
        }
    }
}
