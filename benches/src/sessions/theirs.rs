//! ggrs's side of the session rows, at its cheapest.
//!
//! Its game is a bare `u64` and not a world, it makes and sends no checksums, it is polled only by
//! `advance_frame`, and its messages are decoded before the timing starts.

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

use ggrs::{
    GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, PredictRepeatLast,
    SessionBuilder, SessionState,
};
use retick::mix;
use retick_minimal::Pad;

use super::SCRIPT_TICKS;
use super::link::{Address, Mailbag, Node};

struct Types;

impl ggrs::Config for Types {
    type Input = u16;
    type InputPredictor = PredictRepeatLast;
    type State = u64;
    type Address = Address;
}

#[derive(Default)]
struct Mail {
    inbox: Vec<(Address, Message)>,
    outbox: Mailbag,
}

/// It encodes as ggrs's own UDP socket does, but into a buffer that it keeps.
struct Socket(Rc<RefCell<Mail>>);

impl NonBlockingSocket<Address> for Socket {
    fn send_to(&mut self, message: &Message, to: &Address) {
        let outbox = &mut self.0.borrow_mut().outbox;
        outbox.put(*to, |bytes| {
            bincode::serialize_into(bytes, message).expect("a message is plain data")
        });
    }

    fn receive_all_messages(&mut self) -> Vec<(Address, Message)> {
        std::mem::take(&mut self.0.borrow_mut().inbox)
    }
}

/// A peer in a match with the rules of `minimal`.
pub struct GgrsPeer {
    session: P2PSession<Types>,
    mail: Rc<RefCell<Mail>>,
    seat: usize,
    script: Vec<Pad>,
    tally: u64,
}

impl GgrsPeer {
    /// The peer that plays `script`, by tick, on `seat`.
    pub fn new(seat: u8, players: u8, script: Vec<Pad>) -> Self {
        let mail = Rc::<RefCell<Mail>>::default();
        let start = || {
            let mut builder = SessionBuilder::new()
                .with_num_players(players.into())?
                .with_max_prediction_window(8);
            for other in 0..players {
                let kind =
                    if other == seat { PlayerType::Local } else { PlayerType::Remote(other) };
                builder = builder.add_player(kind, other.into())?;
            }
            builder.start_p2p_session(Socket(Rc::clone(&mail)))
        };
        Self {
            session: start().expect("every seat is listed"),
            mail,
            seat: seat.into(),
            script,
            tally: 0,
        }
    }

    fn advance(&mut self) {
        let Pad(input) = self.script[(self.ticks() as usize + 1) % SCRIPT_TICKS];
        self.session.add_local_input(self.seat, input).expect("the seat is local");
        for request in self.session.advance_frame().expect("the session is running") {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(self.tally), None)
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    self.tally = cell.load().expect("it was saved")
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    for (seat, (input, _)) in (0_u64..).zip(inputs) {
                        self.tally = mix(self.tally, seat << 16 | u64::from(input));
                    }
                }
            }
        }
    }
}

impl Node for GgrsPeer {
    fn frame(&mut self, _: u32) {
        match self.session.current_state() {
            SessionState::Running => self.advance(),
            SessionState::Synchronizing => self.session.poll_remote_clients(),
        }
        self.session.events().for_each(|event| _ = black_box(event));
    }

    fn ticks(&self) -> u32 {
        self.session.current_frame() as u32
    }

    fn deliver(&mut self, from: Address, datagram: &[u8]) {
        let message = bincode::deserialize(datagram).expect("the link damages nothing");
        self.mail.borrow_mut().inbox.push((from, message));
    }

    fn collect(&mut self, carry: &mut dyn FnMut(Address, &[u8])) {
        let outbox = &mut self.mail.borrow_mut().outbox;
        while let Some((to, datagram)) = outbox.take() {
            carry(to, datagram);
        }
    }
}
