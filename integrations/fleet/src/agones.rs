//! The adapter for Agones, over its sidecar's REST interface.
//!
//! The `GameServer` is Allocated while it has matches, which keeps a scale-down away from it, and
//! Ready otherwise.

use std::time::{Duration, Instant};

use serde::Deserialize;
use ureq::Agent;

use crate::matches::{Frontage, Matches};

/// Well within the 5 seconds that Agones allows between health calls by default.
const PERIOD: Duration = Duration::from_millis(500);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// For a sidecar that is restarting.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(5);
/// The manifest names each port for the one that it leads to, as `udp-7000`.
const PORT_PREFIX: &str = "udp-";

#[derive(Default, Deserialize)]
#[serde(default)]
struct GameServer {
    status: GameServerStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GameServerStatus {
    state: String,
    address: String,
    ports: Vec<StatusPort>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StatusPort {
    name: String,
    port: u16,
}

struct Sidecar {
    agent: Agent,
    port: u16,
    /// When it was first seen Allocated with no match. The allocation may be that recent.
    idle_since: Option<Instant>,
}

/// Keeps Agones told until the server is drained.
pub(crate) fn follow(matches: &Matches, port: u16) {
    // The sidecar is on loopback, so a proxy in the environment is not for it.
    let agent = Agent::config_builder().proxy(None).timeout_global(Some(CALL_TIMEOUT)).build();
    let (mut sidecar, mut trouble) =
        (Sidecar { agent: agent.into(), port, idle_since: None }, None);
    while !matches.is_drained() {
        // The sidecar may start after the server, so every failure is tried again.
        let now = sidecar.report(matches).err().map(|error| error.to_string());
        if let Some(error) = now.as_ref().filter(|_| now != trouble) {
            tracing::warn!(error, "Agones is not told");
        }
        trouble = now;
        std::thread::sleep(PERIOD);
    }
    let since = Instant::now();
    while let Err(error) = sidecar.post("shutdown") {
        if since.elapsed() >= SHUTDOWN_PATIENCE {
            return tracing::warn!(%error, "Agones is not told of the shutdown");
        }
        std::thread::sleep(PERIOD);
    }
}

impl Sidecar {
    fn url(&self, call: &str) -> String {
        format!("http://127.0.0.1:{}/{call}", self.port)
    }

    fn post(&self, call: &str) -> Result<(), ureq::Error> {
        self.agent.post(self.url(call)).send_json(serde_json::json!({})).map(drop)
    }

    fn report(&mut self, matches: &Matches) -> Result<(), Box<dyn std::error::Error>> {
        if matches.is_healthy() {
            self.post("health")?;
        }
        let GameServer { status } =
            self.agent.get(self.url("gameserver")).call()?.body_mut().read_json()?;
        if matches.frontage.get().is_none() {
            matches.open_to(frontage(&status, matches.options.public_host.as_deref())?);
        }
        let (is_busy, is_allocated) = (!matches.is_empty(), status.state == "Allocated");
        self.idle_since =
            (is_allocated && !is_busy).then(|| self.idle_since.unwrap_or_else(Instant::now));
        // An allocator that has just chosen this server gets time to send its order.
        let is_spare = self
            .idle_since
            .is_some_and(|at| at.elapsed().as_secs() >= u64::from(matches.options.join_s));
        match &*status.state {
            "Shutdown" | "Unhealthy" | "Error" => matches.drain(),
            "Allocated" if is_spare && matches.objection().is_none() => {
                // It may be allocated again before it is ever seen Ready.
                self.idle_since = None;
                self.post("ready")?;
            }
            "Ready" | "Reserved" if is_busy => self.post("allocate")?,
            "Scheduled" => self.post("ready")?,
            _ => {}
        }
        Ok(())
    }
}

fn frontage(
    status: &GameServerStatus,
    public_host: Option<&str>,
) -> Result<Frontage, &'static str> {
    let pair =
        |port: &StatusPort| Some([port.name.strip_prefix(PORT_PREFIX)?.parse().ok()?, port.port]);
    let ports: Vec<_> = status.ports.iter().filter_map(pair).collect();
    match (&*status.address, &*ports) {
        ("", _) => Err("the GameServer has no address yet"),
        (_, []) => Err("the GameServer has no port named for its container port, as udp-7000"),
        (address, _) => Ok(Frontage { host: public_host.unwrap_or(address).to_owned(), ports }),
    }
}
