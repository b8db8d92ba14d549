//! Sorts constraints into batches of lanes in which no body is pushed twice.
//!
//! A constraint's colour depends only on the earlier constraints of its own two bodies, and batches
//! run in order of colour. So an island is solved in the same order whatever else is in the world.

use crate::lanes::WIDTH;

/// Constraints that find no colour free get this one, and a batch each.
const CROWDED: usize = 63;

/// Stands for a body that constraints cannot move, which any number of lanes may share.
pub(crate) const IMMOVABLE: u32 = 0;

/// What colouring needs to know of a constraint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ConstraintLink {
    /// The slots of the two bodies, or [`IMMOVABLE`].
    pub bodies: [u32; 2],
    /// Costly constraints are packed together, so that the other batches can skip work.
    pub costly: bool,
}

#[derive(Default)]
pub(crate) struct Colouring {
    /// For each slot, a bit for each colour that its body has.
    taken: Vec<u64>,
    /// First each constraint's group, then its place.
    places: Vec<u32>,
    /// What `places` was made from. Stacks keep their links from step to step.
    links: Vec<ConstraintLink>,
    batches: usize,
}

impl Colouring {
    /// Returns the number of batches, and for each link its place: `batch * WIDTH + lane`.
    pub fn assign(&mut self, slots: usize, links: &[ConstraintLink]) -> (usize, &[u32]) {
        if self.links != links {
            self.links.clear();
            self.links.extend_from_slice(links);
            self.batches = self.place(slots, links);
        }
        (self.batches, &self.places)
    }

    /// The place that the last [`Colouring::assign`] gave a link.
    #[inline(always)]
    pub fn place_of(&self, link: usize) -> usize {
        self.places[link] as usize
    }

    fn place(&mut self, slots: usize, links: &[ConstraintLink]) -> usize {
        self.taken.clear();
        self.taken.resize(slots, 0);
        self.places.clear();
        let mut groups = [[0_u32; 2]; CROWDED + 1];
        let mut colours = 0;
        for link in links {
            let [a, b] = link.bodies.map(|slot| slot as usize);
            // The lowest colour that neither body has yet.
            let colour = ((self.taken[a] | self.taken[b]).trailing_ones() as usize).min(CROWDED);
            self.taken[a] |= 1 << colour;
            self.taken[b] |= 1 << colour;
            // Nothing pushes an immovable body, so it uses up no colour.
            self.taken[IMMOVABLE as usize] = 0;
            // Crowded constraints share bodies, so they must keep their order.
            let group = usize::from(!link.costly && colour != CROWDED);
            groups[colour][group] += 1;
            colours = colours.max(colour + 1);
            self.places.push((2 * colour + group) as u32);
        }

        let spacing = |colour: usize| if colour == CROWDED { WIDTH as u32 } else { 1 };
        // Counts become first places. Each colour begins a new batch, as two colours may share a
        // body.
        let mut end = 0;
        for (colour, group) in groups[..colours].iter_mut().enumerate() {
            let [costly, cheap] = *group;
            *group = [end, end + costly];
            end = (end + (costly + cheap) * spacing(colour)).next_multiple_of(WIDTH as u32);
        }
        for place in &mut self.places {
            let colour = *place as usize / 2;
            let next = &mut groups[colour][*place as usize % 2];
            *place = *next;
            *next += spacing(colour);
        }
        end as usize / WIDTH
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dice::Dice;

    #[test]
    fn no_batch_pushes_a_body_twice_even_when_one_touches_hundreds() {
        let mut dice = Dice::new(3);
        let link = |index: u32| {
            let hub = if index.is_multiple_of(4) { 1 } else { IMMOVABLE };
            ConstraintLink { bodies: [hub, 2 + dice.below(98)], costly: dice.below(2) == 0 }
        };
        let links: Vec<ConstraintLink> = (0..800).map(link).collect();
        let mut colouring = Colouring::default();
        let (batches, places) = colouring.assign(100, &links);
        for (index, (link, place)) in links.iter().zip(places).enumerate() {
            assert!((*place as usize) < batches * WIDTH);
            for (other, other_place) in links.iter().zip(places).take(index) {
                let shared = link
                    .bodies
                    .iter()
                    .any(|body| *body != IMMOVABLE && other.bodies.contains(body));
                assert!(place != other_place && !(shared && place / 8 == other_place / 8));
            }
        }
    }
}
