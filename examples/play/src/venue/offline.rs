//! Every seat on one node with no network, where the game's tuning can change in the middle of a
//! match.

use std::path::PathBuf;
use std::time::Duration;

use retick_netcode::limits::MAX_PAUSE;
use retick_netcode::transport::NoNetwork;
use retick_netcode::{Session, SessionBuilder, SessionError};

use super::Venue;
use crate::company::Company;
use crate::node::{self, Hands, Node};
use crate::options::Settings;
use crate::playable::Playable;

const USUAL_SEATS: u8 = 4;
const READ_EVERY: Duration = Duration::from_millis(250);

pub struct Offline<G: Playable> {
    node: Node<G, ()>,
    now: Duration,
    tuning: Option<PathBuf>,
    /// What reading the file last gave, so that each save is taken or refused once.
    last_read: Option<Result<Vec<u8>, String>>,
    read_at: Duration,
    title: String,
}

impl<G: Playable> Offline<G> {
    pub fn start(settings: &Settings, tuning: Option<PathBuf>) -> Result<Self, String> {
        let builder = Session::offline(G::default(), G::rules(settings.seed, settings.bodies));
        let builder = (0..node::seats::<G>(settings.players, USUAL_SEATS)?)
            .fold(builder, SessionBuilder::local);
        let node =
            Node::start(G::Company::introduce(builder.pause_limit(MAX_PAUSE), None), settings)?;
        let (now, read_at, last_read) = Default::default();
        let mut offline =
            Self { node, now, tuning, last_read, read_at, title: "offline".to_owned() };
        offline.retune().map(|()| offline)
    }

    /// Goes on with the tuning file, if it has been saved. After an error, the match keeps the
    /// tuning that it has.
    pub fn retune(&mut self) -> Result<(), String> {
        let Some(file) = self.tuning.as_ref().filter(|_| self.now >= self.read_at) else {
            return Ok(());
        };
        self.read_at = self.now + READ_EVERY;
        let read = std::fs::read(file).map_err(|error| error.to_string());
        if self.last_read.replace(read.clone()).as_ref() == Some(&read) {
            return Ok(());
        }
        read.and_then(|bytes| {
            self.node.session.reload_tuning(&bytes).map_err(|error| error.to_string())
        })
        .map_err(|error| format!("{}: {error}", file.display()))?;
        self.title = format!("offline, tuned on tick {}", self.node.session.verified().tick().0);
        Ok(())
    }
}

impl<G: Playable> Venue for Offline<G> {
    type Game = G;
    type Address = ();

    fn node(&self) -> &Node<G, ()> {
        &self.node
    }

    fn node_mut(&mut self) -> &mut Node<G, ()> {
        &mut self.node
    }

    fn update(&mut self, elapsed: Duration, hands: Hands<G>) -> Result<(), SessionError> {
        self.now += elapsed;
        self.node.update(self.now, &mut NoNetwork, hands)
    }

    fn title(&self) -> &str {
        &self.title
    }
}
