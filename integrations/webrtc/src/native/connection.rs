//! A peer connection with one unreliable, unordered channel, run by a task.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use core::time::Duration;
use std::sync::Arc;

use bytes::BytesMut;
use retick_netcode::MAX_DATAGRAM_BYTES;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use webrtc::data_channel::{DataChannelEvent, RTCDataChannelInit};
use webrtc::error::Result;
use webrtc::peer_connection::{
    PeerConnection, PeerConnectionBuilder, PeerConnectionEventHandler, RTCConfigurationBuilder,
    RTCIceCandidateInit, RTCIceCandidateType, RTCIceServer, RTCIceTransportPolicy,
    RTCPeerConnectionIceErrorEvent, RTCPeerConnectionIceEvent, RTCPeerConnectionState,
    RTCSessionDescription, SettingEngineBuilder,
};

use crate::link::{Inbox, MAX_STEPS, MAX_UNSENT_BYTES, MAX_WAITING_DATAGRAMS, Report};
use crate::queue::Queue;
use crate::signal::Step;
use crate::{LINK_TIMEOUT, Settings};

const CHECK_INTERVAL: Duration = Duration::from_millis(200);

enum Order {
    Step(Step),
    Send(BytesMut),
    ReportPath,
}

/// Dropping it closes the connection.
pub(crate) struct Connection(mpsc::Sender<Order>);

impl Connection {
    pub fn new(runtime: &Handle, settings: Settings, makes_offer: bool, inbox: Inbox) -> Self {
        let (sender, orders) = mpsc::channel(MAX_STEPS + MAX_WAITING_DATAGRAMS);
        runtime.spawn(async move {
            let end = async {
                let connection = build(&settings, inbox.reports.clone()).await?;
                let result = run(&connection, makes_offer, orders, &inbox).await;
                _ = connection.close().await;
                result
            };
            inbox.reports.push(
                end.await.map_or_else(|it| Report::Failed(it.to_string()), |()| Report::Closed),
            );
        });
        Self(sender)
    }

    pub fn take_step(&self, step: Step) {
        _ = self.0.try_send(Order::Step(step));
    }

    pub fn send(&self, datagram: &[u8]) {
        _ = self.0.try_send(Order::Send(datagram.into()));
    }

    pub fn report_path(&self) {
        _ = self.0.try_send(Order::ReportPath);
    }
}

async fn build(settings: &Settings, reports: Queue<Report>) -> Result<impl PeerConnection + use<>> {
    let servers = settings.ice_servers.iter().cloned();
    let servers = servers.map(|it| RTCIceServer {
        urls: vec![it.url],
        username: it.username,
        credential: it.credential,
    });
    let policy =
        if settings.relay_only { RTCIceTransportPolicy::Relay } else { RTCIceTransportPolicy::All };
    let configuration = RTCConfigurationBuilder::new()
        .with_ice_servers(servers.collect())
        .with_ice_transport_policy(policy);
    let checks = (LINK_TIMEOUT.as_millis() / CHECK_INTERVAL.as_millis()) as u16;
    let engine = SettingEngineBuilder::new()
        // A router opens only once its own side has sent. By default a pair is given up after 1.4
        // s.
        .with_ice_connection_attempts(Some(CHECK_INTERVAL), Some(checks))
        // As in browsers. By default the back-off after an outage grows to a minute.
        .with_sctp_rto(
            Duration::from_millis(500),
            Duration::from_millis(400),
            Duration::from_secs(3),
        );
    let everywhere = [IpAddr::from(Ipv4Addr::UNSPECIFIED), Ipv6Addr::UNSPECIFIED.into()];
    let addresses = if settings.local_addresses.is_empty() {
        &everywhere
    } else {
        &settings.local_addresses[..]
    };
    PeerConnectionBuilder::new()
        .with_configuration(configuration.build())
        .with_setting_engine(engine.build())
        .with_handler(Arc::new(Listener(reports)))
        .with_udp_addrs(addresses.iter().map(|&address| SocketAddr::new(address, 0)).collect())
        .with_data_channel_send_buffer_limit(MAX_UNSENT_BYTES)
        .build()
        .await
}

async fn run(
    connection: &impl PeerConnection,
    makes_offer: bool,
    mut orders: mpsc::Receiver<Order>,
    inbox: &Inbox,
) -> Result<()> {
    let unreliable = RTCDataChannelInit {
        ordered: false,
        max_retransmits: Some(0),
        negotiated: Some(0),
        ..Default::default()
    };
    let channel = connection.create_data_channel("retick", Some(unreliable)).await?;
    if makes_offer {
        // A description is reported before it is set, so that no candidate goes ahead of it.
        let offer = connection.create_offer(None).await?;
        inbox.reports.push(Report::Step(Step::Offer(offer.sdp.clone())));
        connection.set_local_description(offer).await?;
    }
    loop {
        tokio::select! {
            order = orders.recv() => match order {
                Some(Order::Send(datagram)) => _ = channel.try_send(datagram).await,
                Some(Order::Step(step)) => take_step(connection, step, &inbox.reports).await?,
                Some(Order::ReportPath) => path(connection).await.into_iter().for_each(|it| inbox.reports.push(it)),
                None => return Ok(()),
            },
            event = channel.poll() => match event {
                Some(DataChannelEvent::OnMessage(message)) if message.data.len() <= MAX_DATAGRAM_BYTES => {
                    inbox.datagrams.push(message.data.to_vec());
                }
                Some(DataChannelEvent::OnOpen) => inbox.reports.push(Report::Open),
                Some(DataChannelEvent::OnClose) | None => return Ok(()),
                Some(_) => {}
            },
        }
    }
}

async fn take_step(
    connection: &impl PeerConnection,
    step: Step,
    reports: &Queue<Report>,
) -> Result<()> {
    match step {
        Step::Offer(sdp) => {
            connection.set_remote_description(RTCSessionDescription::offer(sdp)?).await?;
            let answer = connection.create_answer(None).await?;
            reports.push(Report::Step(Step::Answer(answer.sdp.clone())));
            connection.set_local_description(answer).await
        }
        Step::Answer(sdp) => {
            connection.set_remote_description(RTCSessionDescription::answer(sdp)?).await
        }
        Step::Candidate(candidate) => {
            // The others may still do.
            let added = connection
                .add_ice_candidate(RTCIceCandidateInit { candidate, ..Default::default() })
                .await;
            added.unwrap_or_else(|error| log::debug!("skipped a candidate: {error}"));
            Ok(())
        }
    }
}

async fn path(connection: &impl PeerConnection) -> Option<Report> {
    let ice = connection.sctp().await?.transport().ice_transport();
    let pair = ice.get_selected_candidate_pair().await.ok()??;
    let (local, remote) = (pair.local(), pair.remote());
    let is_relayed = [local.typ, remote.typ].contains(&RTCIceCandidateType::Relay);
    Some(Report::Path { is_relayed, remote: format!("{} {}", remote.address, remote.port) })
}

struct Listener(Queue<Report>);

#[async_trait::async_trait]
impl PeerConnectionEventHandler for Listener {
    async fn on_ice_candidate(&self, event: RTCPeerConnectionIceEvent) {
        if let Ok(init) = event.candidate.to_json() {
            self.0.push(Report::Step(Step::Candidate(init.candidate)));
        }
    }

    async fn on_ice_candidate_error(&self, event: RTCPeerConnectionIceErrorEvent) {
        self.0.push(Report::ServerError { url: event.url, code: event.error_code });
    }

    async fn on_connection_state_change(&self, state: RTCPeerConnectionState) {
        if matches!(state, RTCPeerConnectionState::Failed | RTCPeerConnectionState::Closed) {
            self.0.push(Report::Closed);
        }
    }
}
