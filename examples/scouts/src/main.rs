//! Runs a server and two clients in one process, and prints what each client holds as a scout walks
//! round the wall.

use std::error::Error;
use std::time::Duration;

use retick::prelude::*;
use retick_netcode::transport::MemoryNetwork;
use retick_netcode::{Replication, Session};
use retick_scouts::{Deck, FLARE, Hand, Place, SIGHT, Scouts, WALL_HALF_LENGTH, is_clear};

const SERVER: u16 = 9;

fn main() -> Result<(), Box<dyn Error>> {
    let network = MemoryNetwork::default();
    let server = Session::server(Scouts, ()).seats(2).wait_for(2).replication(Replication::Visible);
    let mut nodes = vec![(server.start()?, network.socket(SERVER))];
    for seat in 0..2 {
        nodes.push((
            Session::client(Scouts, (), SERVER).seats(2).local(seat).start()?,
            network.socket(seat.into()),
        ));
    }
    for frame in 1..=120 {
        for (session, socket) in &mut nodes {
            let walk =
                |player: Player, tick: Tick| [0, i8::from(player == Player(0) && tick > Tick(30))];
            session.update(Duration::from_secs(frame) / 60, socket, |request| {
                walk(request.player, request.tick)
            })?;
            session.take_events().for_each(drop);
        }
        if frame == 40 || frame == 115 {
            nodes[1..].iter().for_each(|(client, _)| print(client));
        }
    }
    Ok(())
}

fn print(client: &Session<Scouts, u16>) {
    let (world, Some(player)) = (client.verified(), client.local_players().lowest()) else {
        return;
    };
    let Some((_, &Place(eye))) = world.find_owned(player) else { return };
    let (scouts, deck) = (world.iter::<Place>().count(), world.resource::<Deck>().0.len());
    println!(
        "{player} on tick {} holds {scouts} of the scouts, and {deck} cards of the deck",
        world.tick()
    );
    for (scout, hand) in world.iter::<Hand>() {
        println!("  the hand of {}: {:?}", world.owner_of(scout).unwrap_or(player), &hand.0[..]);
    }
    for y in (-4..=8).rev() {
        println!("  {}", (-12..=12).map(|x| symbol(world, eye, vec2(x, y))).collect::<String>());
    }
}

fn symbol(world: &World, eye: Vec2, cell: Vec2) -> char {
    let here = world.iter::<Place>().find(|(_, place)| place.0.map(Fx::round) == cell);
    match here.map(|(entity, _)| (world.prefab_of(entity), world.owner_of(entity))) {
        Some((Some(FLARE), _)) => '*',
        Some((_, owner)) => owner.map_or('?', |owner| char::from(b'0' + owner.0)),
        None if cell.x == Fx::ZERO && cell.y.abs() <= WALL_HALF_LENGTH => '|',
        None if cell.is_within(eye, SIGHT) && is_clear(eye, cell) => ' ',
        None => '#',
    }
}
