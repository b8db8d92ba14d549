//! Sorts constraints into batches of lanes in which no body is pushed twice.
//!
//! A constraint's colour depends only on the earlier constraints of its own two bodies, and batches
//! run in order of colour. So an island is solved in the same order whatever else is in the world.

use bytemuck::{Pod, Zeroable, cast_slice};

use crate::lanes::WIDTH;

/// Constraints that find no colour free get this one, and a batch each.
const CROWDED: usize = 63;

/// Stands for a body that constraints cannot move, which any number of lanes may share.
pub(crate) const IMMOVABLE: u32 = 0;

/// What colouring needs to know of a constraint.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ConstraintLink {
    /// The slots of the two bodies, or [`IMMOVABLE`].
    pub bodies: [u32; 2],
    /// 1 or 0. Costly constraints are packed together, so that the other batches can skip work.
    pub costly: u32,
    /// Its place among the contacts or the joints.
    pub id: u32,
}

#[derive(Default)]
pub(crate) struct Colouring {
    /// For each slot, a bit for each colour that its body has.
    taken: Vec<u64>,
    /// First each constraint's group, then its place.
    places: Vec<u32>,
    /// What `places` was made from. Stacks keep their links from step to step.
    links: Vec<ConstraintLink>,
    pub batches: usize,
    /// Whether any batch is more than half full. Otherwise only the even lanes are used.
    pub is_dense: bool,
}

impl Colouring {
    /// Gives each link a place, `batch * WIDTH + lane`, and says whether they are other links than
    /// last time.
    pub fn assign(&mut self, slots: usize, links: &[ConstraintLink]) -> bool {
        let is_new = cast_slice::<_, u8>(&self.links) != cast_slice::<_, u8>(links);
        if is_new {
            self.links.clear();
            self.links.extend_from_slice(links);
            self.place(slots, links);
        }
        is_new
    }

    /// The place that the last [`Colouring::assign`] gave a link.
    #[inline(always)]
    pub fn place_of(&self, link: usize) -> usize {
        self.places[link] as usize
    }

    fn place(&mut self, slots: usize, links: &[ConstraintLink]) {
        self.taken.clear();
        self.taken.resize(slots, 0);
        self.places.clear();
        let mut counts = [[0_u32; 2]; CROWDED + 1];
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
            let group = usize::from(link.costly == 0 && colour != CROWDED);
            counts[colour][group] += 1;
            colours = colours.max(colour + 1);
            self.places.push((2 * colour + group) as u32);
        }

        self.is_dense =
            counts[..colours.min(CROWDED)].iter().any(|[a, b]| 2 * (a + b) > WIDTH as u32);
        let usual = if self.is_dense { 1 } else { 2 };
        let spacing = |colour: usize| if colour == CROWDED { WIDTH as u32 } else { usual };
        // Counts become first places. Each colour begins a new batch, as two colours may share a
        // body.
        let mut end = 0;
        for (colour, group) in counts[..colours].iter_mut().enumerate() {
            let [costly, cheap] = *group;
            *group = [end, end + costly * spacing(colour)];
            end = (end + (costly + cheap) * spacing(colour)).next_multiple_of(WIDTH as u32);
        }
        for place in &mut self.places {
            let colour = *place as usize / 2;
            let next = &mut counts[colour][*place as usize % 2];
            *place = *next;
            *next += spacing(colour);
        }
        self.batches = end as usize / WIDTH;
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
            ConstraintLink { bodies: [hub, 2 + dice.below(98)], costly: dice.below(2), id: index }
        };
        let links: Vec<ConstraintLink> = (0..800).map(link).collect();
        let mut colouring = Colouring::default();
        colouring.assign(100, &links);
        let (batches, places) = (colouring.batches, &colouring.places);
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
