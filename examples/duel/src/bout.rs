//! Rounds, and who wins them.

use core::cmp::Ordering;

use retick::prelude::*;

use crate::{Cue, Duel, Fighter, FrameData, SEATS, fighter, fireball};

const READY_TICKS: u32 = 60;
const OVER_TICKS: u32 = 90;

/// How the match stands: a resource.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bout {
    /// Where the round is.
    pub phase: Phase,
    /// How many rounds have been decided or drawn.
    pub rounds_played: u16,
    /// The rounds that each seat has won.
    pub wins: [u16; 2],
}

/// A part of a round.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// A seat is empty. Once it is taken, the round starts from the top.
    #[default]
    Waiting,
    /// The fighters are on their marks for this long.
    Ready(Timer),
    /// They fight, for at most this long.
    Fight(Timer),
    /// The round is decided, and the next starts after this long.
    Over(Timer),
}

impl Phase {
    pub(crate) fn lets_fighters_move(self) -> bool {
        matches!(self, Self::Waiting | Self::Fight(_))
    }

    /// Counts down a tick, and says whether the phase has had its time.
    fn runs_out(&mut self) -> bool {
        let (Self::Ready(timer) | Self::Fight(timer) | Self::Over(timer)) = self else {
            return true;
        };
        timer.advance(Fx::ONE);
        timer.is_done()
    }
}

impl Bout {
    /// Who has won the match.
    pub fn winner(&self, rounds_to_win: u8) -> Option<Player> {
        let has_won = |seat: &Player| {
            rounds_to_win > 0 && self.wins[seat.index()] >= u16::from(rounds_to_win)
        };
        SEATS.into_iter().find(has_won)
    }
}

pub(crate) fn referee(sim: &mut Sim<Duel>, data: &FrameData, pair: [Entity; 2]) {
    let (mut bout, rules) = (sim.resource::<Bout>(), *sim.config());
    let health = fighter::both(sim, pair).map(|fighter| fighter.health);
    let ran_out = bout.phase.runs_out();
    match bout.phase {
        Phase::Fight(_) if ran_out || health.contains(&0) => end_round(sim, &mut bout, health),
        Phase::Ready(_) if ran_out => {
            bout.phase = Phase::Fight(Timer::ticks(rules.round_ticks));
            sim.emit(Cue::Fight);
        }
        Phase::Waiting | Phase::Over(_) if ran_out => match bout.winner(rules.rounds_to_win) {
            Some(winner) => {
                sim.emit(Cue::MatchOver(winner)).verified_only();
                sim.finish();
            }
            None => start_round(sim, data, &mut bout, pair),
        },
        _ => {}
    }
    *sim.resource_mut() = bout;
}

fn start_round(sim: &mut Sim<Duel>, data: &FrameData, bout: &mut Bout, pair: [Entity; 2]) {
    for (seat, entity) in SEATS.into_iter().zip(pair) {
        if let Some((fireball, _)) = fireball::of(sim, entity) {
            sim.despawn(fireball);
        }
        sim.insert(entity, Fighter::on_mark(data, seat));
        sim.teleport(entity);
    }
    bout.phase = Phase::Ready(Timer::ticks(READY_TICKS));
    sim.emit(Cue::Round(bout.rounds_played.saturating_add(1)));
}

fn end_round(sim: &mut Sim<Duel>, bout: &mut Bout, [first, second]: [u16; 2]) {
    let winner = match first.cmp(&second) {
        Ordering::Greater => Some(SEATS[0]),
        Ordering::Less => Some(SEATS[1]),
        Ordering::Equal => None,
    };
    if let Some(winner) = winner {
        bout.wins[winner.index()] = bout.wins[winner.index()].saturating_add(1);
    }
    bout.rounds_played = bout.rounds_played.saturating_add(1);
    bout.phase = Phase::Over(Timer::ticks(OVER_TICKS));
    sim.emit(Cue::RoundOver(winner)).verified_only();
}
