//! Who lands what on whom, judged for both fighters at once.

use retick::math::Vec2;
use retick::{Entity, Stage};

use super::{Animation, Attack, AttackKind, Facing, Playback, Rect};

/// A fighter's boxes on one tick.
#[derive(Debug)]
pub struct Pose<'a, E> {
    /// What is playing.
    pub animation: &'a Animation<E>,
    /// How far it has got.
    pub playback: Playback,
    /// The origin of the boxes: by custom, between the feet.
    pub at: Vec2,
    /// Which way the boxes point.
    pub facing: Facing,
    /// Whether throws can land. Most games say no in the air and in stun.
    pub throwable: bool,
}

/// An attack that reaches its target.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Touch<'a, E> {
    /// Its place among the animation's attacks, for [`Playback::spend`].
    pub attack: usize,
    /// What the frame data says it does.
    pub effect: &'a E,
    /// The middle of the overlap, for a spark.
    pub at: Vec2,
}

/// What one fighter does to the other on a tick.
#[derive(Debug, PartialEq, Eq)]
pub enum Contact<'a, E> {
    /// A hit box is on a hurt box. Whether that is blocked is for the game to say.
    Strike(Touch<'a, E>),
    /// A throw box has caught the other fighter.
    Throw(Touch<'a, E>),
    /// Both threw, so neither is thrown.
    ThrowBreak(Touch<'a, E>),
}

/// A derive would ask for `E: Copy`, though these only borrow it.
macro_rules! copy_for_any_effect {
    ($($name:ident),*) => {$(
        impl<E> Clone for $name<'_, E> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<E> Copy for $name<'_, E> {}
    )*};
}

copy_for_any_effect!(Pose, Touch, Contact);

impl<'a, E> Contact<'a, E> {
    /// The attack, whatever came of it.
    pub fn touch(&self) -> &Touch<'a, E> {
        let (Self::Strike(touch) | Self::Throw(touch) | Self::ThrowBreak(touch)) = self;
        touch
    }
}

impl<'a, E> Pose<'a, E> {
    /// The push box, on the stage.
    pub fn push_box(&self) -> Rect {
        self.animation.push_box_on(self.playback.frame()).placed(self.at, self.facing)
    }

    /// The hurt boxes of this frame, on the stage.
    pub fn hurt_boxes(&self) -> impl Iterator<Item = Rect> {
        self.animation
            .hurt_boxes(self.playback.frame())
            .map(|rect| rect.placed(self.at, self.facing))
    }

    /// The hit or throw boxes that can still land on this frame, on the stage, each with its
    /// attack's number.
    pub fn attack_boxes(&self, kind: AttackKind) -> impl Iterator<Item = (usize, Rect)> {
        let live = move |&(number, attack): &(usize, &Attack<E>)| {
            attack.kind == kind && !self.playback.is_spent(number)
        };
        self.animation.attacks().iter().enumerate().filter(live).flat_map(
            move |(number, attack)| {
                attack
                    .boxes_on(self.playback.frame())
                    .map(move |rect| (number, rect.placed(self.at, self.facing)))
            },
        )
    }

    /// Where a box on the stage, such as a projectile's, meets a hurt box.
    pub fn struck_by(&self, rect: Rect) -> Option<Vec2> {
        self.hurt_boxes().find_map(|hurt| hurt.overlap(rect)).map(Rect::centre)
    }

    fn thrown_by(&self, rect: Rect) -> Option<Vec2> {
        self.push_box().overlap(rect).filter(|_| self.throwable).map(Rect::centre)
    }

    /// The first attack of this kind that is `allowed` and reaches `target`.
    pub(super) fn first_touch(
        &self,
        kind: AttackKind,
        target: &Self,
        allowed: impl Fn(usize) -> bool,
    ) -> Option<Touch<'a, E>> {
        let reaches = |rect| match kind {
            AttackKind::Strike => target.struck_by(rect),
            AttackKind::Throw => target.thrown_by(rect),
        };
        let mut boxes = self.attack_boxes(kind).filter(|&(attack, _)| allowed(attack));
        let (attack, at) = boxes.find_map(|(attack, rect)| Some((attack, reaches(rect)?)))?;
        Some(Touch { attack, effect: &self.animation.attacks()[attack].effect, at })
    }
}

/// What each fighter lands on the other.
///
/// Both are judged before either reacts, so two strikes trade. A strike beats a throw, and two
/// throws break.
pub fn clash<'a, E>([first, second]: &[Pose<'a, E>; 2]) -> [Option<Contact<'a, E>>; 2] {
    let turns = [(first, second), (second, first)];
    let strikes = turns.map(|(by, on)| by.first_touch(AttackKind::Strike, on, |_| true));
    if strikes.iter().any(Option::is_some) {
        return strikes.map(|touch| touch.map(Contact::Strike));
    }
    let throws = turns.map(|(by, on)| by.first_touch(AttackKind::Throw, on, |_| true));
    let outcome =
        if throws.iter().all(Option::is_some) { Contact::ThrowBreak } else { Contact::Throw };
    throws.map(|touch| touch.map(outcome))
}

/// Stops the clocks of `entities` for the next `ticks` ticks. Stops do not add up: the longest
/// holds. Ticks on which the world's clock stands still do not count.
pub fn hit_stop(stage: &mut Stage, entities: impl IntoIterator<Item = Entity>, ticks: u32) {
    for entity in entities {
        if let Some(clock) = stage.clock_of(entity) {
            clock.stop_for(ticks);
        }
    }
}
