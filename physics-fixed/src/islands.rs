//! Groups of bodies that touch or are jointed, which fall asleep and wake together.

/// A union-find over body indices, with one flag per island.
#[derive(Default)]
pub(crate) struct Islands {
    parents: Vec<u32>,
    flags: Vec<bool>,
}

impl Islands {
    /// Starts again with `bodies` islands of one body each, none flagged.
    pub fn reset(&mut self, bodies: usize) {
        self.parents.clear();
        self.parents.extend(0..bodies as u32);
        self.flags.clear();
        self.flags.resize(bodies, false);
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        // The lower index is the root, so the order of the joins does not decide which that is.
        self.parents[a.max(b)] = a.min(b) as u32;
        self.flags[a.min(b)] |= self.flags[a.max(b)];
    }

    pub fn flag(&mut self, body: u32) {
        let root = self.root(body);
        self.flags[root] = true;
    }

    pub fn is_flagged(&mut self, body: u32) -> bool {
        let root = self.root(body);
        self.flags[root]
    }

    fn root(&mut self, body: u32) -> usize {
        let mut at = body as usize;
        while self.parents[at] as usize != at {
            // Halving the path on the way keeps later searches short.
            self.parents[at] = self.parents[self.parents[at] as usize];
            at = self.parents[at] as usize;
        }
        at
    }
}
