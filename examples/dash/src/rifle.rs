//! The rifle: a ray against the level as it is, and against runners as the shooter saw them.

use retick::math::Transform3;
use retick::prelude::*;
use retick_physics::d3::{self, Space};

use crate::level::{self, CRATES, SCENERY};
use crate::{Aim, Dash, Event, Runner, Silhouette, runners};

/// How far back a shot can look: 400 ms.
pub(crate) const TRACKED_TICKS: u8 = 24;
const COOLDOWN_TICKS: u32 = 20;
const RANGE: Fx = fx!(150);
const DAMAGE: u8 = 34;
const KICK: Fx = fx!(90);

pub(crate) fn fire(cx: &mut Cx<Dash>, player: Player, aim: Aim) {
    let (shooter, direction) = (cx.entity(), aim.direction());
    let Some(runner) = cx.get_mut::<Runner>(shooter) else { return };
    runner.rifle = Timer::ticks(COOLDOWN_TICKS);
    let eye = runner.eye();
    let cover = Space::in_tick(cx, |space| {
        space.cast_ray(eye, direction * RANGE, level::seeing(SCENERY | CRATES))
    });
    let (clear, capsule) =
        (cover.map_or(RANGE, |cover| cover.distance), Runner::controller().shape());
    let targets = cx.seen_by::<Silhouette>(player).filter(|(target, _)| *target != shooter);
    let struck = targets.filter_map(|(target, Silhouette { at })| {
        let hit = d3::cast_ray_at(&capsule, Transform3::from_position(at), eye, direction * clear);
        Some((hit.ok()??.0, target))
    });
    let victim = struck.min();
    cx.emit(Event::Shot(eye, eye + direction * victim.map_or(clear, |victim| victim.0)));
    match (victim, cover) {
        (Some((_, victim)), _) => runners::hurt(cx, victim, DAMAGE, Some(player)),
        (None, Some(cover)) => d3::apply_impulse_at(cx, cover.body, direction * KICK, cover.point),
        (None, None) => {}
    }
}
