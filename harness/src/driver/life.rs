//! A bot's part in what surrounds the play: its data, its messages, rematches and a change of host.

use retick::{Game, Player, State, Tick};
use retick_netcode::{Message, Status};

use super::Driver;
use crate::NodeId;
use crate::check::{Check, Line};
use crate::scenario::Topology;

/// How likely a sociable bot is to say something on one frame.
const CHAT_PERCENT: f64 = 4.0;

/// How often a process was told of each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Milestones {
    pub pauses: u64,
    pub restarts: u64,
    pub host_changes: u64,
}

impl<G: Game> Driver<'_, G> {
    pub(super) fn chat(&mut self) {
        if self.chance.percent(CHAT_PERCENT) {
            let line = Line::Chat { speaker: self.launch, number: self.chat.said };
            self.chat.said += u32::from(self.session.broadcast(&line.bytes()).is_ok());
        }
    }

    pub(super) fn hear_message(&mut self, message: &Message) {
        let heard = match Line::decode(&message.bytes) {
            // A peer that is still joining can lose its seat and ask again, and so miss some.
            Ok(Line::Chat { .. }) if *self.session.status() == Status::Connecting => Ok(()),
            Ok(Line::Chat { speaker, number }) => self.chat.hear(
                (message.from, speaker),
                number,
                matches!(self.id, NodeId::Spectator(_)),
            ),
            Ok(Line::Restart(tick)) => {
                self.start_rematch(tick);
                Ok(())
            }
            // Over a real network, a person may be talking.
            Err(_) => Ok(()),
        };
        self.require(Check::Messages, heard);
    }

    /// Every bot of a sociable scenario brings the same, so a player must never be present without
    /// it.
    pub(super) fn check_player_data(&mut self) {
        let world = self.session.verified();
        let lacking = world
            .humans()
            .iter()
            .find(|&player| world.player_data(player) != Some(self.scenario.seed));
        let tick = world.tick();
        self.require(
            Check::Messages,
            lacking.map_or(Ok(()), |player| {
                Err(format!("lacked the data of {player} on tick {tick}"))
            }),
        );
    }

    /// Has the match start again, with the config that `tick` picks. A node that is not playing
    /// does nothing.
    pub fn start_rematch(&mut self, tick: Tick) {
        if self.session.force_restart(self.subject.next_config(self.scenario, tick)).is_err() {
            _ = self.session.send_message(Player::SERVER, &Line::Restart(tick).bytes());
        }
    }

    /// A finished match would test nothing for the rest of its ticks, so whoever may restart it
    /// does.
    pub(super) fn play_again_if_finished(&mut self) {
        let world = self.session.verified();
        let is_first_peer = self.scenario.topology == Topology::Peer
            && world.humans().lowest().is_some_and(|player| NodeId::Player(player.0) == self.id);
        let is_in_charge =
            (self.session.is_host() || is_first_peer) && *self.session.status() == Status::Playing;
        if let Some(tick) = world.finished_at().filter(|_| is_in_charge) {
            let result = self.session.restart(self.subject.next_config(self.scenario, tick));
            self.require(
                Check::Errors,
                result.map_err(|error| format!("could not restart: {error}")),
            );
        }
    }
}
