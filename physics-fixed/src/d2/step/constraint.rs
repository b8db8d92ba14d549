//! Contacts as the solver takes them: a few quads each, which transpose into lanes.

use bytemuck::{Pod, Zeroable};

use crate::colour::Link;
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
    /// One for each of the others.
    pub links: Vec<Link>,
    /// For each link, its place among this tick's contacts.
    pub contacts: Vec<u32>,
}

impl Constraints {
    pub fn clear(&mut self) {
        self.list.clear();
        self.list.push(Constraint::default());
        self.links.clear();
        self.contacts.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, constraint: Constraint, link: Link, contact: u32) {
        self.list.push(constraint);
        self.links.push(link);
        self.contacts.push(contact);
    }
}
