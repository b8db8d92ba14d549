//! Follows one process's keys and events, to see that each settles exactly once.

use std::collections::BTreeMap;

use retick::{PredictionKey, Verdict};
use retick_netcode::{Certainty, NoticeId};
use serde::Serialize;

/// How a node's commands ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KeyCounts {
    /// Given by its bot.
    pub issued: u64,
    /// Checked and applied.
    pub accepted: u64,
    /// Refused by the game, or fallen with another.
    pub rejected: u64,
    /// Too late.
    pub expired: u64,
}

/// What a node's view was told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EventCounts {
    /// Announced before their tick was verified.
    pub predicted: u64,
    /// Predicted, and then confirmed.
    pub confirmed: u64,
    /// Predicted, and then cancelled.
    pub cancelled: u64,
    /// Confirmed without having been predicted.
    pub unpredicted: u64,
}

/// Each method that checks something says what is wrong, as the end of a sentence about the node.
#[derive(Default)]
pub(crate) struct Ledger {
    pub keys: KeyCounts,
    pub events: EventCounts,
    verdicts: BTreeMap<PredictionKey, Option<Verdict>>,
    notices: BTreeMap<NoticeId, Certainty>,
}

fn label(key: PredictionKey) -> String {
    format!("key {} of {}", key.number, key.player)
}

impl Ledger {
    pub fn issue(&mut self, key: PredictionKey) -> Result<(), String> {
        self.keys.issued += 1;
        self.verdicts
            .insert(key, None)
            .map_or(Ok(()), |_| Err(format!("was given {} twice", label(key))))
    }

    pub fn see(&self, key: PredictionKey) -> Result<(), String> {
        self.verdicts
            .get(&key)
            .map(drop)
            .ok_or_else(|| format!("saw {}, which it did not make", label(key)))
    }

    /// `truth` is the verdict that the verified world holds, if it still does.
    pub fn judge(
        &mut self,
        key: PredictionKey,
        verdict: Verdict,
        truth: Option<Verdict>,
    ) -> Result<(), String> {
        self.see(key)?;
        *match verdict {
            Verdict::Accepted => &mut self.keys.accepted,
            Verdict::Rejected(_) => &mut self.keys.rejected,
            Verdict::Expired => &mut self.keys.expired,
        } += 1;
        match (self.verdicts.insert(key, Some(verdict)).flatten(), truth) {
            (Some(first), _) => {
                Err(format!("heard {first:?} and then {verdict:?} of {}", label(key)))
            }
            (_, Some(truth)) if truth != verdict => {
                Err(format!("heard {verdict:?} of {}, which was {truth:?}", label(key)))
            }
            _ => Ok(()),
        }
    }

    pub fn hear(&mut self, id: NoticeId, certainty: Certainty) -> Result<(), String> {
        let (count, must_follow) = match certainty {
            Certainty::Predicted => (&mut self.events.predicted, None),
            Certainty::Unpredicted => (&mut self.events.unpredicted, None),
            Certainty::Confirmed => (&mut self.events.confirmed, Some(Certainty::Predicted)),
            Certainty::Cancelled => (&mut self.events.cancelled, Some(Certainty::Predicted)),
        };
        *count += 1;
        match self.notices.insert(id, certainty) {
            before if before == must_follow => Ok(()),
            Some(before) => {
                Err(format!("heard of one event as {before:?} and then as {certainty:?}"))
            }
            None => Err(format!("heard of an event as {certainty:?} that was never predicted")),
        }
    }

    /// The last key, while it awaits its verdict.
    pub fn last_open_key(&self) -> Option<PredictionKey> {
        self.verdicts.last_key_value().filter(|entry| entry.1.is_none()).map(|entry| *entry.0)
    }

    pub fn close_keys(
        &self,
        has_reached_a_tick: impl Fn(PredictionKey) -> bool,
    ) -> Result<(), String> {
        self.verdicts.iter().try_for_each(|(&key, verdict)| match verdict {
            None => Err(format!("never heard a verdict on {}", label(key))),
            Some(_) if !has_reached_a_tick(key) => {
                Err(format!("lost {}: it is in no record", label(key)))
            }
            Some(_) => Ok(()),
        })
    }

    pub fn close_events(&self) -> Result<(), String> {
        match self.notices.values().filter(|&&certainty| certainty == Certainty::Predicted).count()
        {
            0 => Ok(()),
            open => Err(format!("was left with {open} predicted events that never settled")),
        }
    }
}

#[cfg(test)]
mod tests {
    use Certainty::{Cancelled, Confirmed, Predicted, Unpredicted};
    use retick::Player;

    use super::*;

    const KEY: PredictionKey = PredictionKey { player: Player(0), number: 1 };

    fn holding_a_key() -> Ledger {
        let mut ledger = Ledger::default();
        ledger.issue(KEY).unwrap();
        ledger
    }

    #[test]
    fn a_key_must_get_one_true_verdict() {
        let mut ledger = holding_a_key();
        assert!(ledger.close_keys(|_| true).unwrap_err().contains("never heard"));
        ledger.judge(KEY, Verdict::Accepted, Some(Verdict::Accepted)).unwrap();
        ledger.close_keys(|_| true).unwrap();
        assert!(ledger.close_keys(|_| false).unwrap_err().contains("in no record"));
        assert!(ledger.judge(KEY, Verdict::Accepted, None).unwrap_err().contains("and then"));
        assert!(ledger.issue(KEY).unwrap_err().contains("twice"));
        let untrue = holding_a_key().judge(KEY, Verdict::Expired, Some(Verdict::Accepted));
        assert!(untrue.unwrap_err().contains("which was Accepted"));
    }

    #[test]
    fn another_nodes_key_is_a_leak() {
        let foreign = PredictionKey { player: Player(1), ..KEY };
        assert!(holding_a_key().see(foreign).unwrap_err().contains("did not make"));
        assert!(holding_a_key().judge(foreign, Verdict::Accepted, None).is_err());
    }

    #[test]
    fn of_all_short_stories_of_an_event_only_three_pass() {
        let all = [Predicted, Confirmed, Cancelled, Unpredicted];
        let mut passed = Vec::new();
        for (len, digits) in
            (1..=3).flat_map(|len| (0..4usize.pow(len)).map(move |digits| (len, digits)))
        {
            let story: Vec<_> = (0..len).map(|place| all[digits >> (2 * place) & 3]).collect();
            let mut ledger = Ledger::default();
            if story.iter().all(|&certainty| ledger.hear(NoticeId(0), certainty).is_ok())
                && ledger.close_events().is_ok()
            {
                passed.push(story);
            }
        }
        assert_eq!(
            passed,
            [vec![Unpredicted], vec![Predicted, Confirmed], vec![Predicted, Cancelled]]
        );
    }
}
