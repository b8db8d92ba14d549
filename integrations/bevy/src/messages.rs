//! The session's events as Bevy's messages.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use retick::Game;
use retick_host::Error;
use retick_netcode::{Certainty, Event, Notice};

use crate::{Match, Mirrors};

/// A game event, or an entity coming or going, with the Bevy entities that it names.
///
/// It dereferences to the session's own notice, whose `id` is the same in the two messages that
/// tell of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct News<E> {
    /// As the session gave it.
    pub notice: Notice<E>,
    /// The mirror of the entity that it came from, if that has one.
    pub source: Option<Entity>,
    /// The mirror of the entity that it happened to, if that has one.
    pub subject: Option<Entity>,
}

impl<E> News<E> {
    /// The game's event, if this is one.
    pub fn event(&self) -> Option<&E> {
        if let retick::What::Event(event) = &self.notice.what { Some(event) } else { None }
    }
}

impl<E> Deref for News<E> {
    type Target = Notice<E>;

    fn deref(&self) -> &Notice<E> {
        &self.notice
    }
}

/// The first word of something: the moment to play its sound. One [`Confirmed`] or [`Cancelled`]
/// follows, in the same frame if it was never in doubt.
#[derive(Message)]
pub struct Predicted<G: Game>(pub News<G::Event>);

/// It did happen, with this payload.
#[derive(Message)]
pub struct Confirmed<G: Game>(pub News<G::Event>);

/// It did not happen.
#[derive(Message)]
pub struct Cancelled<G: Game>(pub News<G::Event>);

/// Any other event of the session: a verdict, a player joining, the finish, a desync, the end.
#[derive(Message)]
pub struct SessionEvent<G: Game>(pub Event<G::Event>);

/// An update failed. After an [`ErrorKind::Fatal`](crate::ErrorKind::Fatal) one, the match stands
/// still.
#[derive(Message, Clone, Debug)]
pub struct MatchError(pub Error);

pub(crate) fn tell<G: Game>(
    running: Option<ResMut<Match<G>>>,
    mirrors: Res<Mirrors<G>>,
    mut predicted: MessageWriter<Predicted<G>>,
    mut confirmed: MessageWriter<Confirmed<G>>,
    mut cancelled: MessageWriter<Cancelled<G>>,
    mut others: MessageWriter<SessionEvent<G>>,
) {
    let Some(mut running) = running else { return };
    while let Some(event) = running.next_event() {
        let Event::Notice(notice) = event else {
            others.write(SessionEvent(event));
            continue;
        };
        let [source, subject] = [notice.source, notice.subject].map(|entity| mirrors.get(entity?));
        let news = News { notice, source, subject };
        if notice.is_news() {
            predicted.write(Predicted(news));
        }
        match notice.certainty {
            Certainty::Predicted => {}
            Certainty::Confirmed | Certainty::Unpredicted => _ = confirmed.write(Confirmed(news)),
            Certainty::Cancelled => _ = cancelled.write(Cancelled(news)),
        }
    }
}
