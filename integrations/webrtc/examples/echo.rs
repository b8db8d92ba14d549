//! Measures a transport: one end sends 60 datagrams a second, and the other sends each back.
//!
//! ```text
//! echo udp  ADDRESS      [COUNT BYTES]
//! echo room SERVERS CODE [COUNT BYTES]
//! ```
//!
//! The end with a count sends, and prints its figures as JSON. On Linux they include what crossed
//! `eth0`.

use core::error::Error;
use core::time::Duration;
use std::time::Instant;
use std::{env, fs, thread};

use retick_netcode::transport::Udp;
use retick_netcode::{MAX_DATAGRAM_BYTES, Transport};
use retick_webrtc::{Room, Settings};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const INTERVAL: Duration = Duration::from_micros(16_667);
/// Both transports are polled this often, so it adds the same to each.
const NAP: Duration = Duration::from_micros(50);
/// How long the last echoes are waited for.
const TAIL: Duration = Duration::from_millis(250);
const LIFETIME: Duration = Duration::from_secs(120);
const ETHERNET_HEADER_BYTES: u64 = 14;

fn main() -> Outcome {
    let (arguments, clock) = (env::args().skip(1).collect::<Vec<_>>(), Instant::now());
    let settings =
        |path| -> Outcome<Settings> { Ok(serde_json::from_str(&fs::read_to_string(path)?)?) };
    let poll = |room: &mut Room| Ok(room.poll(clock.elapsed())?);
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["udp", address] => echo(Udp::bind(address)?, |_| Ok(())),
        ["udp", address, count, bytes] => measure(
            Udp::bind("0.0.0.0:0")?,
            &address.parse()?,
            count.parse()?,
            bytes.parse()?,
            |_| Ok(()),
        ),
        ["room", servers, code] => echo(Room::create(settings(servers)?, &code.parse()?, 4)?, poll),
        ["room", servers, code, count, bytes] => {
            let mut room = Room::join(settings(servers)?, &code.parse()?)?;
            let host = loop {
                poll(&mut room)?;
                match room.host() {
                    Some(host) => break host,
                    None => thread::sleep(INTERVAL),
                }
            };
            // The handshake's last packets are not counted.
            thread::sleep(TAIL);
            measure(room, &host, count.parse()?, bytes.parse()?, poll)
        }
        _ => {
            Err("usage: echo udp ADDRESS [COUNT BYTES], or echo room SERVERS CODE [COUNT BYTES]"
                .into())
        }
    }
}

fn echo<T: Transport>(mut transport: T, poll: impl Fn(&mut T) -> Outcome) -> Outcome {
    let (clock, mut buffer) = (Instant::now(), [0; MAX_DATAGRAM_BYTES]);
    println!(r#"{{"listening": true}}"#);
    while clock.elapsed() < LIFETIME {
        poll(&mut transport)?;
        while let Some((len, from)) = transport.receive(&mut buffer)? {
            transport.send(&from, &buffer[..len])?;
        }
        thread::sleep(NAP);
    }
    Ok(())
}

fn measure<T: Transport>(
    mut transport: T,
    to: &T::Address,
    count: u32,
    bytes: usize,
    poll: impl Fn(&mut T) -> Outcome,
) -> Outcome {
    if !(8..=MAX_DATAGRAM_BYTES).contains(&bytes) {
        return Err(format!("choose from 8 to {MAX_DATAGRAM_BYTES} bytes").into());
    }
    let (clock, before, mut buffer) = (Instant::now(), ip_bytes_sent(), [0; MAX_DATAGRAM_BYTES]);
    let (mut sent, mut trips_us) = (0, Vec::new());
    let now_us = || clock.elapsed().as_micros() as u64;
    while sent < count || clock.elapsed() < INTERVAL * count + TAIL {
        poll(&mut transport)?;
        if sent < count && clock.elapsed() >= INTERVAL * sent {
            buffer[..8].copy_from_slice(&now_us().to_le_bytes());
            transport.send(to, &buffer[..bytes])?;
            sent += 1;
        }
        while transport.receive(&mut buffer)?.is_some() {
            trips_us.push(now_us().saturating_sub(u64::from_le_bytes(buffer[..8].try_into()?)));
        }
        thread::sleep(NAP);
    }
    trips_us.sort_unstable();
    let ip_bytes = before
        .zip(ip_bytes_sent())
        .map(|(before, after)| (after - before) as f64 / f64::from(count));
    let median_us = trips_us.get(trips_us.len() / 2);
    println!(
        "{}",
        serde_json::json!({ "echoed": trips_us.len(), "median_us": median_us, "ip_bytes": ip_bytes })
    );
    Ok(())
}

fn ip_bytes_sent() -> Option<u64> {
    let table = fs::read_to_string("/proc/net/dev").ok()?;
    let row = table.lines().find_map(|line| line.trim_start().strip_prefix("eth0:"))?;
    let mut sent = row.split_whitespace().skip(8).map(|number| number.parse::<u64>().ok());
    Some(sent.next()?? - ETHERNET_HEADER_BYTES * sent.next()??)
}
