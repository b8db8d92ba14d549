//! What sets one kind of session apart: who confirms a record, and what its links carry.

use core::any::Any;

use retick::{Game, Misuse, Player, SeatInput, Tick};

use super::base::{Base, PacketKind};
use super::dispute::Disputes;
use super::feed::Feeds;
use super::upstream::FullFrame;
use crate::event::{EndReason, Node};
use crate::timeline::Predictor;
use crate::transport::Address;
use crate::wire::bits::BitReader;
use crate::wire::endpoint::{LinkId, Request};
use crate::wire::handshake::Identity;
use crate::wire::link::Farewell;
use crate::wire::terms::{Intent, Objection, Refusal};

/// All of a session but its role.
pub(super) struct Parts<G: Game, A> {
    pub base: Base<G, A>,
    pub feeds: Feeds,
    pub disputes: Disputes,
}

/// How a packet came.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub link: LinkId,
    pub kind: PacketKind,
    pub is_newest: bool,
    /// Whether it carries the slow-changing fields.
    pub with_report: bool,
}

/// The answer to a dialler.
pub(super) enum Ruling {
    Accept(Intent),
    Refuse(Objection),
    Ignore,
}

/// The steps of an update that differ between sessions, in the order in which they are called.
#[expect(unused_variables, reason = "the defaults ignore what they are given")]
pub(super) trait Role<G: Game, A: Address>: Predictor<G> + Any + Send + Sync {
    /// Rules on a dialler that is not a spectator.
    fn judge(&mut self, base: &mut Base<G, A>, request: &Request<A>) -> Ruling {
        Ruling::Refuse(Objection::Topology)
    }

    /// A link is up, and this end said `ours`. Returns who is there, or `None` to close it again.
    fn connected(
        &mut self,
        parts: &mut Parts<G, A>,
        link: LinkId,
        theirs: Identity,
        ours: Intent,
    ) -> Option<Node> {
        None
    }

    /// A dial was turned down.
    fn refused(&mut self, base: &mut Base<G, A>, seat: Option<Player>, refusal: Refusal) {
        base.end(EndReason::Refused(refusal));
    }

    /// Reads a packet that is not a spectator's; `None` rejects it.
    fn receive(&mut self, parts: &mut Parts<G, A>, envelope: Envelope, bits: BitReader) -> Option<()> {
        None
    }

    /// Whether a full frame from `link` is expected, so that nobody else can make this node decode one.
    fn follows(&self, link: LinkId) -> bool {
        false
    }

    fn take_full_frame(&mut self, base: &mut Base<G, A>, frame: &FullFrame<G>) -> Result<(), Misuse> {
        Ok(())
    }

    /// A link is about to be closed, after the other end's farewell if it gave one.
    fn closed(&mut self, base: &mut Base<G, A>, link: LinkId, farewell: Option<Farewell>) {}

    /// Acts on what has arrived, confirms what it can, and returns the last tick that may be verified.
    fn settle(&mut self, parts: &mut Parts<G, A>) -> Tick;

    /// Steers the pacer once the timeline is reconciled, and says whether ticks may run.
    fn pace(&mut self, parts: &mut Parts<G, A>) -> bool;

    /// The next tick for which local inputs are needed.
    fn next_input_tick(&self, base: &Base<G, A>) -> Option<Tick> {
        None
    }

    /// Takes the inputs of the local seats, from the lowest, and the commands that ride them.
    fn put_inputs(&mut self, base: &mut Base<G, A>, tick: Tick, inputs: &[SeatInput<G::Input>]) {}

    /// The tick after the head is due, and its local inputs are in.
    fn before_tick(&mut self, base: &mut Base<G, A>) {}

    /// Sends this tick's packet on each link that is not a spectator's.
    fn send(&mut self, parts: &mut Parts<G, A>) {}

    /// Whether the other players have acknowledged all that they need from this node.
    fn has_delivered_all(&self, parts: &Parts<G, A>) -> bool {
        true
    }

    /// The newest tick that followers may have, or `None` while this node cannot feed any.
    fn feedable(&self, base: &Base<G, A>) -> Option<Tick> {
        Some(base.timeline.verified())
    }

    /// Whether followers are sent state.
    fn sends_state(&self) -> bool {
        false
    }

    /// Removes a player, and says whether this node could.
    fn kick(&mut self, base: &mut Base<G, A>, player: Player) -> bool {
        false
    }

    /// Puts a restart into a coming record, and says whether this node could.
    fn restart(&mut self, config: G::Config) -> bool {
        false
    }
}
