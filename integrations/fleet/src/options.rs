//! A server's settings, from its command line and its environment.

use std::net::{IpAddr, SocketAddr};
use std::num::{NonZeroU16, NonZeroUsize};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::value_parser;

use crate::StartError;

const LEAST_KEY_BYTES: usize = 32;

/// Hosts matches, which are made by an authenticated call. The key is RETICK_FLEET_KEY.
#[derive(Clone, Debug, clap::Parser)]
#[non_exhaustive]
pub struct Options {
    /// Where orders, health checks and metrics are served, as plain HTTP
    #[arg(long, env = "RETICK_FLEET_CONTROL", default_value = "127.0.0.1:7700")]
    pub control: SocketAddr,
    /// A file with the key, in place of RETICK_FLEET_KEY
    #[arg(long, env = "RETICK_FLEET_KEY_FILE")]
    pub key_file: Option<PathBuf>,
    /// The folder for results and replays
    #[arg(long, env = "RETICK_FLEET_DATA", default_value = "matches")]
    pub data: PathBuf,
    /// The address on which matches listen
    #[arg(long, env = "RETICK_FLEET_BIND", default_value = "127.0.0.1")]
    pub bind: IpAddr,
    /// The UDP ports, one for each match, as 7000-7099 [default: any that are free]
    #[arg(long, env = "RETICK_FLEET_PORTS", value_parser = port_range)]
    pub ports: Option<RangeInclusive<u16>>,
    /// The name or address that players dial [default: that of --bind]
    #[arg(long, env = "RETICK_FLEET_PUBLIC_HOST", value_parser = host)]
    pub public_host: Option<String>,
    /// The most matches at once
    #[arg(long, env = "RETICK_FLEET_CAPACITY", default_value = "200")]
    pub capacity: NonZeroUsize,
    /// The threads that run matches [default: one for each core]
    #[arg(long, env = "RETICK_FLEET_THREADS")]
    pub threads: Option<NonZeroUsize>,
    /// Seconds after which a match that has not started ends
    #[arg(long, env = "RETICK_FLEET_JOIN_S", default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    pub join_s: u32,
    /// Seconds after which a match with no players ends
    #[arg(long, env = "RETICK_FLEET_EMPTY_S", default_value_t = 30)]
    pub empty_s: u32,
    /// Seconds for which players may stay after the finish
    #[arg(long, env = "RETICK_FLEET_RESULTS_S", default_value_t = 15)]
    pub results_s: u32,
    /// Seconds after which any match ends, and its tokens expire
    #[arg(long, env = "RETICK_FLEET_LONGEST_S", default_value_t = 3600, value_parser = value_parser!(u32).range(1..))]
    pub longest_s: u32,
    /// The port of the Agones sidecar. Agones sets it, and with none there is no adapter
    #[arg(long, env = "AGONES_SDK_HTTP_PORT")]
    pub agones_port: Option<NonZeroU16>,
    /// The least level that is logged
    #[arg(long, env = "RETICK_FLEET_LOG", default_value = "info")]
    pub log: tracing::Level,
}

fn port_range(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match [first, last].map(|port| port.trim().parse::<NonZeroU16>()) {
        [Ok(first), Ok(last)] if first <= last => Ok(first.get()..=last.get()),
        _ => Err("give a port from 1 to 65535, or a rising range such as 7000-7099"),
    }
}

fn host(text: &str) -> Result<String, &'static str> {
    let is_name =
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it));
    let can_be_dialled = text.parse().map_or(is_name, |address: IpAddr| !address.is_unspecified());
    can_be_dialled
        .then(|| text.to_owned())
        .ok_or("give one name or address, with no scheme, brackets or port")
}

/// Windows PowerShell's `>` writes UTF-16.
fn text_of(file: &[u8]) -> String {
    match file.as_chunks() {
        ([[0xff, 0xfe], units @ ..], []) => {
            String::from_utf16_lossy(&Vec::from_iter(units.iter().copied().map(u16::from_le_bytes)))
        }
        _ => String::from_utf8_lossy(file).into_owned(),
    }
}

impl Options {
    /// It is no flag, as other users of a machine can read a command line.
    pub(crate) fn key(&self) -> Result<String, StartError> {
        let text = match &self.key_file {
            // The error leaves the path out, as it may be the key in the wrong variable.
            Some(path) => text_of(
                &std::fs::read(path)
                    .map_err(|cause| StartError::Io("read --key-file".to_owned(), cause))?,
            ),
            None => std::env::var("RETICK_FLEET_KEY").unwrap_or_default(),
        };
        let key = text.trim_start_matches('\u{feff}').trim();
        let is_sound = key.len() >= LEAST_KEY_BYTES && key.bytes().all(|it| it.is_ascii_graphic());
        is_sound.then(|| key.to_owned()).ok_or(StartError::Key)
    }
}
