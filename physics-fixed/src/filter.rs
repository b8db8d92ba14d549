//! What a query looks at, in either dimension.

use retick::Entity;

use crate::material::Layers;

/// Which colliders a query sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filter {
    /// The layers to look in. The default is all.
    pub mask: u32,
    /// A body to look past, usually the one that asks.
    pub ignore: Option<Entity>,
    /// Whether sensors count. The default is no.
    pub sensors: bool,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

impl Default for Filter {
    fn default() -> Self {
        Self { mask: u32::MAX, ignore: None, sensors: false, __more: () }
    }
}

impl Filter {
    #[inline]
    pub(crate) fn admits(&self, body: Entity, layers: Layers, sensor: bool) -> bool {
        layers.member & self.mask != 0 && (self.sensors || !sensor) && self.ignore != Some(body)
    }
}
