//! Contacts as the solver takes them: a few quads each, which transpose into lanes.

use bytemuck::{Pod, Zeroable};

use crate::colour::{IMMOVABLE, Link};
use crate::lanes::Quad;

/// Impulses are in units of relative velocity, so mass appears only as a share.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Constraint {
    /// The slots of the two bodies, and the normal from the first to the second.
    pub frame: Quad,
    /// The first body's share of an impulse, the spin response of each times its share, and the friction.
    pub masses: Quad,
    /// For each point, the lever arm of each body along the normal, then of each along the tangent.
    pub levers: [Quad; 2],
    /// The separation of each point, the restitution and the number of points.
    /// The solver leaves in the first two the closing speed, and whether it pushed.
    pub gaps: Quad,
    /// As in a contact.
    pub impulses: Quad,
}

impl Constraint {
    pub const QUADS: u32 = 6;
}

#[derive(Default)]
pub struct Constraints {
    /// The first is empty, and fills the lanes that a batch has to spare.
    pub list: Vec<Constraint>,
    /// For each of the others, its place among this tick's contacts.
    pub contacts: Vec<u32>,
    /// Those against an immovable body and then the rest, each with its place in `list`.
    groups: [(Vec<Link>, Vec<u32>); 2],
}

impl Constraints {
    pub fn clear(&mut self) {
        self.list.clear();
        self.list.push(Constraint::default());
        self.contacts.clear();
        for (links, places) in &mut self.groups {
            links.clear();
            places.clear();
        }
    }

    /// Adds a constraint, and returns it to be filled in.
    #[inline(always)]
    pub fn push(&mut self, link: Link, contact: u32) -> &mut Constraint {
        let (links, places) = &mut self.groups[usize::from(link.bodies[0].min(link.bodies[1]) != IMMOVABLE)];
        links.push(link);
        places.push(self.list.len() as u32);
        self.contacts.push(contact);
        self.list.push_mut(Constraint::default())
    }

    /// The links and their places in `list`. Those on the ground come first, which keeps a stack from leaning.
    pub fn in_solving_order(&mut self) -> (&[Link], &[u32]) {
        let [grounded, rest] = &mut self.groups;
        grounded.0.append(&mut rest.0);
        grounded.1.append(&mut rest.1);
        (&grounded.0, &grounded.1)
    }
}
