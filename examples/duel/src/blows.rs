//! Landing attacks: hits, blocks and throws.

use retick::prelude::*;
use retick_physics::fighting::{Contact, Facing, clash, hit_stop};

use crate::data::Guard;
use crate::{Action, Blow, Cue, Duel, Fighter, FrameData, fighter, fireball};

/// A blow on its way into a fighter.
struct Landing<'a> {
    blow: &'a Blow,
    cue: Cue,
    /// The way that it pushes.
    heading: Facing,
    /// Whether the attacker touched the victim, and so shares the hit-stop and a corner's
    /// push-back.
    in_person: bool,
}

/// Judges every blow from how the fighters stand now, and only then lets them react, so that blows
/// trade.
pub(crate) fn exchange(sim: &mut Sim<Duel>, data: &FrameData, pair: [Entity; 2]) {
    let before = fighter::both(sim, pair);
    let contacts = clash(&before.map(|fighter| fighter.pose(data)));
    let mut after = before;
    for (attacker, contact) in after.iter_mut().zip(&contacts) {
        if let Some(contact) = contact {
            attacker.playback.spend(contact.touch().attack);
        }
    }
    for (by, on) in [(0, 1), (1, 0)] {
        let in_person =
            contacts[by].as_ref().map(|contact| judge(contact, &before[by], &before[on]));
        for landing in
            [in_person, fireball_landing(sim, data, pair[by], &before[on])].into_iter().flatten()
        {
            after[on].suffer(&landing, data);
            let stopped = [pair[on]].into_iter().chain(landing.in_person.then_some(pair[by]));
            hit_stop(sim, stopped, landing.blow.hit_stop.into());
            sim.emit(landing.cue).source(pair[by]).subject(pair[on]);
        }
    }
    for (entity, fighter) in pair.into_iter().zip(after) {
        sim.insert(entity, fighter);
    }
}

fn judge<'a>(contact: &Contact<'a, Blow>, attacker: &Fighter, victim: &Fighter) -> Landing<'a> {
    let cue = match contact {
        Contact::Strike(touch) => victim.meet(touch.effect, touch.at),
        Contact::Throw(_) => Cue::Thrown,
        Contact::ThrowBreak(_) => Cue::ThrowBroken,
    };
    let heading = attacker.facing.toward(victim.at.x - attacker.at.x);
    Landing { blow: contact.touch().effect, cue, heading, in_person: true }
}

/// Uses up the fireball of `caster` if it has reached `victim`.
fn fireball_landing<'a>(
    stage: &mut Stage,
    data: &'a FrameData,
    caster: Entity,
    victim: &Fighter,
) -> Option<Landing<'a>> {
    let (entity, fireball) = fireball::of(stage, caster)?;
    let at = victim.pose(data).struck_by(fireball.rect(data))?;
    stage.despawn(entity);
    let blow = &data.fireball.effect;
    Some(Landing { blow, cue: victim.meet(blow, at), heading: fireball.facing, in_person: false })
}

impl Fighter {
    /// Whether a strike hits or is blocked. Holding back blocks, at the right height.
    fn meet(&self, blow: &Blow, at: Vec2) -> Cue {
        let can_block =
            self.action.is_free() || matches!(self.action, Action::BlockHigh | Action::BlockLow);
        let (forward, up) = self.inputs.direction(self.facing).axes();
        let wrong_height = blow.guard == if up < 0 { Guard::High } else { Guard::Low };
        if can_block && forward < 0 && !wrong_height { Cue::Blocked(at) } else { Cue::Hit(at) }
    }

    fn suffer(&mut self, landing: &Landing, data: &FrameData) {
        let Landing { blow, cue, heading, in_person } = *landing;
        let (_, up) = self.inputs.direction(self.facing).axes();
        let block = if up < 0 { Action::BlockLow } else { Action::BlockHigh };
        let (damage, action, stun_ticks, launch) = match cue {
            Cue::Blocked(_) => (blow.chip, block, blow.block_stun, None),
            Cue::ThrowBroken => (0, Action::BlockHigh, blow.block_stun, None),
            _ => (blow.damage, Action::Reel, blow.hit_stun, blow.launch),
        };
        self.health = self.health.saturating_sub(damage);
        let topples = self.health == 0 || self.is_airborne() || self.action == Action::Fall;
        if let Some(launch) = launch.or(topples.then_some(data.tumble)) {
            (self.velocity, self.slide, self.stun_ticks) = (heading.orient(launch), Fx::ZERO, 0);
            self.begin(Action::Fall);
        } else {
            (self.velocity, self.slide, self.stun_ticks) =
                (Vec2::ZERO, heading.forward(blow.push), stun_ticks);
            self.slide_recoils = in_person;
            self.begin(action);
        }
    }
}
