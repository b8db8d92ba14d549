//! Links that were closed, and still say why.

use core::time::Duration;

use super::REDIAL;
use crate::connection::{Connection, QUIET};
use crate::protocol::Reject;
use crate::protocol::datagram::{DatagramBody, Farewell};

/// Long enough for an end that was frozen to wake and ask.
const LINGER: Duration = Duration::from_secs(60);
const MAX_CLOSED: usize = 64;
/// The process may exit with this update, so a farewell goes this many times at once.
const COPIES: usize = 3;

struct Closed<A> {
    connection: Connection<A>,
    farewell: Farewell,
    closed_at: Duration,
    last_sent: Duration,
    /// The farewell that the other end has given in return.
    answer: Option<Farewell>,
}

pub(super) struct ClosedLinks<A>(Vec<Closed<A>>);

impl<A: PartialEq> ClosedLinks<A> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn add(&mut self, now: Duration, mut connection: Connection<A>, farewell: Farewell) {
        (connection.assembler, connection.sender, connection.receiver) = Default::default();
        connection.lane = connection.allowance.lane();
        (0..COPIES).for_each(|_| _ = connection.sealer.send(DatagramBody::Farewell(farewell)));
        self.0.push(Closed { connection, farewell, closed_at: now, last_sent: now, answer: None });
    }

    pub fn forget(&mut self, address: &A) {
        self.0.retain(|closed| closed.connection.address != *address);
    }

    pub fn has_name(&self, name: u64) -> bool {
        self.0.iter().any(|closed| closed.connection.name == name)
    }

    /// Whether every other end has answered its farewell, or has fallen silent as one does that
    /// heard it.
    pub fn are_all_heard(&self, now: Duration) -> bool {
        self.0
            .iter()
            .all(|closed| closed.answer.is_some() || closed.connection.is_silent_for(QUIET, now))
    }

    /// Whether the other end of that link has said that it heard the farewell, or that it leaves.
    pub fn is_acknowledged(&self, name: u64) -> bool {
        self.0.iter().any(|closed| {
            closed.connection.name == name
                && matches!(closed.answer, Some(Farewell::Heard | Farewell::Goodbye { .. }))
        })
    }

    /// Repeats the farewell to an end that goes on sending. Nothing of its datagram is kept.
    pub fn receive(
        &mut self,
        now: Duration,
        from: &A,
        datagram: &[u8],
        room: &mut Vec<u8>,
    ) -> Result<(), Reject> {
        let closed = self.0.iter_mut().find(|closed| closed.connection.address == *from);
        let closed = closed.ok_or(Reject::Stranger)?;
        let (_, body) = closed.connection.open(now, datagram, room)?;
        if let DatagramBody::Farewell(answer) = body {
            closed.answer = Some(answer);
        }
        if now >= closed.last_sent + REDIAL && closed.answer.is_none() {
            closed.last_sent = now;
            closed.connection.sealer.send(DatagramBody::Farewell(closed.farewell));
        }
        Ok(())
    }

    #[inline]
    pub fn flush(&mut self, now: Duration, send: &mut impl FnMut(&A, &[u8])) {
        if self.0.is_empty() {
            return;
        }
        for Closed { connection, .. } in &mut self.0 {
            connection.sealer.drain(|datagram| send(&connection.address, datagram));
            connection.sealer.shrink();
        }
        self.0.drain(..self.0.len().saturating_sub(MAX_CLOSED));
        self.0.retain(|closed| now < closed.closed_at + LINGER);
    }
}
