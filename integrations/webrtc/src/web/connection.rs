//! The browser's peer connection, with one unreliable, unordered channel.

use js_sys::{Array, ArrayBuffer, Map, Uint8Array};
use retick_netcode::MAX_DATAGRAM_BYTES;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{
    RtcConfiguration, RtcDataChannel, RtcDataChannelInit, RtcDataChannelType, RtcIceCandidateInit,
    RtcIceServer, RtcIceTransportPolicy, RtcPeerConnection, RtcSdpType, RtcSessionDescriptionInit,
};

use super::{Listeners, describe, field, text};
use crate::Settings;
use crate::link::{Inbox, MAX_UNSENT_BYTES, Report};
use crate::queue::Queue;
use crate::signal::Step;

/// Dropping it closes the connection. It is empty if the browser would not make one.
pub(crate) struct Connection(Option<Parts>);

struct Parts {
    peer: RtcPeerConnection,
    channel: RtcDataChannel,
    reports: Queue<Report>,
    listeners: Listeners,
}

impl Connection {
    pub fn new(settings: &Settings, makes_offer: bool, inbox: Inbox, listeners: Listeners) -> Self {
        let peer = match RtcPeerConnection::new_with_configuration(&configuration(settings)) {
            Ok(peer) => peer,
            Err(error) => {
                inbox.reports.push(Report::Failed(describe(&error)));
                return Self(None);
            }
        };
        let unreliable = RtcDataChannelInit::new();
        unreliable.set_ordered(false);
        unreliable.set_max_retransmits(0);
        unreliable.set_negotiated(true);
        unreliable.set_id(0);
        let channel = peer.create_data_channel_with_data_channel_dict("retick", &unreliable);
        channel.set_binary_type(RtcDataChannelType::Arraybuffer);
        let mut parts = Parts { peer, channel, reports: inbox.reports, listeners };
        parts.listen(inbox.datagrams);
        if makes_offer {
            parts.spawn(async |peer, reports| introduce(peer, RtcSdpType::Offer, reports).await);
        }
        Self(Some(parts))
    }

    /// The browser runs a connection's operations in the order of the calls, so each is made before
    /// any waiting.
    pub fn take_step(&self, step: Step) {
        let Some(parts @ Parts { peer, .. }) = &self.0 else { return };
        match step {
            Step::Offer(sdp) => {
                let set = JsFuture::from(
                    peer.set_remote_description(&description(RtcSdpType::Offer, &sdp)),
                );
                parts.spawn(async |peer, reports| {
                    set.await?;
                    introduce(peer, RtcSdpType::Answer, reports).await
                });
            }
            Step::Answer(sdp) => {
                let set = JsFuture::from(
                    peer.set_remote_description(&description(RtcSdpType::Answer, &sdp)),
                );
                parts.spawn(async |_, _| set.await.map(drop));
            }
            Step::Candidate(line) => {
                let candidate = RtcIceCandidateInit::new(&line);
                candidate.set_sdp_m_line_index(Some(0));
                let added = JsFuture::from(
                    peer.add_ice_candidate_with_opt_rtc_ice_candidate_init(Some(&candidate)),
                );
                // The others may still do.
                spawn_local(async { _ = added.await });
            }
        }
    }

    pub fn send(&self, datagram: &[u8]) {
        if let Some(Parts { channel, .. }) = &self.0
            && channel.buffered_amount() as usize + datagram.len() <= MAX_UNSENT_BYTES
        {
            _ = channel.send_with_u8_array(datagram);
        }
    }

    pub fn report_path(&self) {
        let Some(parts) = &self.0 else { return };
        parts.spawn(async |peer, reports| {
            let stats = JsFuture::from(peer.get_stats()).await?;
            path(stats.unchecked_ref()).into_iter().for_each(|it| reports.push(it));
            Ok(())
        });
    }
}

impl Parts {
    fn listen(&mut self, datagrams: Queue<Vec<u8>>) {
        self.listeners.add(&self.channel, "message", move |event| {
            let buffer = field(&event, "data").dyn_into::<ArrayBuffer>().ok();
            if let Some(buffer) =
                buffer.filter(|it| it.byte_length() as usize <= MAX_DATAGRAM_BYTES)
            {
                datagrams.push(Uint8Array::new(&buffer).to_vec());
            }
        });
        let mut report =
            |target: &web_sys::EventTarget, name, read: fn(&JsValue) -> Option<Report>| {
                let reports = self.reports.clone();
                self.listeners.add(target, name, move |event| {
                    read(&event).into_iter().for_each(|it| reports.push(it))
                });
            };
        report(&self.channel, "open", |_| Some(Report::Open));
        report(&self.channel, "close", |_| Some(Report::Closed));
        report(&self.peer, "connectionstatechange", |event| {
            (text(&field(event, "target"), "connectionState") == "failed").then_some(Report::Closed)
        });
        report(&self.peer, "icecandidate", |event| {
            let line = text(&field(event, "candidate"), "candidate");
            (!line.is_empty()).then_some(Report::Step(Step::Candidate(line)))
        });
        report(&self.peer, "icecandidateerror", |event| {
            Some(Report::ServerError {
                url: text(event, "url"),
                code: field(event, "errorCode").as_f64()? as u16,
            })
        });
    }

    /// An error fails the link.
    fn spawn(
        &self,
        work: impl AsyncFnOnce(&RtcPeerConnection, &Queue<Report>) -> Result<(), JsValue> + 'static,
    ) {
        let (peer, reports) = (self.peer.clone(), self.reports.clone());
        spawn_local(async move {
            if let Err(error) = work(&peer, &reports).await {
                reports.push(Report::Failed(describe(&error)));
            }
        });
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        self.peer.close();
    }
}

fn configuration(settings: &Settings) -> RtcConfiguration {
    let servers = settings.ice_servers.iter().map(|given| {
        let server = RtcIceServer::new();
        server.set_urls(&given.url.as_str().into());
        server.set_username(&given.username);
        server.set_credential(&given.credential);
        server
    });
    let configuration = RtcConfiguration::new();
    configuration.set_ice_servers(&servers.collect::<Array>());
    if settings.relay_only {
        configuration.set_ice_transport_policy(RtcIceTransportPolicy::Relay);
    }
    configuration
}

fn description(kind: RtcSdpType, sdp: &str) -> RtcSessionDescriptionInit {
    let description = RtcSessionDescriptionInit::new(kind);
    description.set_sdp(sdp);
    description
}

/// Makes an offer or an answer. It is reported before it is set, so that no candidate goes ahead of
/// it.
async fn introduce(
    peer: &RtcPeerConnection,
    kind: RtcSdpType,
    reports: &Queue<Report>,
) -> Result<(), JsValue> {
    let is_offer = kind == RtcSdpType::Offer;
    let made =
        JsFuture::from(if is_offer { peer.create_offer() } else { peer.create_answer() }).await?;
    let sdp = text(&made, "sdp");
    let own = description(kind, &sdp);
    reports.push(Report::Step(if is_offer { Step::Offer(sdp) } else { Step::Answer(sdp) }));
    JsFuture::from(peer.set_local_description(&own)).await.map(drop)
}

/// The transport's statistics name the pair in use. Firefox has marked the pair itself instead.
fn path(stats: &Map) -> Option<Report> {
    let pair = stats.values().into_iter().flatten().find_map(|entry| {
        match text(&entry, "type").as_str() {
            "transport" => Some(stats.get(&field(&entry, "selectedCandidatePairId")))
                .filter(JsValue::is_object),
            "candidate-pair" => field(&entry, "selected").is_truthy().then_some(entry),
            _ => None,
        }
    })?;
    let [local, remote] =
        ["localCandidateId", "remoteCandidateId"].map(|end| stats.get(&field(&pair, end)));
    let is_relay =
        |end| text(end, "candidateType") == "relay" || field(end, "relayProtocol").is_string();
    let port = field(&remote, "port").as_f64().unwrap_or_default();
    let is_relayed = is_relay(&local) || is_relay(&remote);
    Some(Report::Path { is_relayed, remote: format!("{} {port}", text(&remote, "address")) })
}
