//! A game in which every input, command, name and rematch leaves a trace, and ways to seat it.

use retick::mix;
use retick::prelude::*;
use retick_harness::network::Link;
use retick_netcode::{EndReason, Enquiry, EnquiryError, Event, Invitation, Session, Status};

use crate::rig::{Builder, Node, Rig, SERVER, client, peer};

pub const SEATS: u8 = 4;
const WALKER: Prefab = Prefab::new("walker");

/// Its tuning is the number by which an input moves a walker.
#[derive(Clone)]
pub struct Party(String);

pub fn party() -> Party {
    Party("1".to_owned())
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Rules {
    pub seed: u64,
    /// With 0 it never finishes.
    pub ticks: u32,
    pub has_bots: bool,
}

#[derive(State, Clone, Copy, Debug, PartialEq)]
pub struct Name(pub u32);

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Walker {
    #[state(position, blend)]
    pub at: Vec2,
    pub stride: i32,
    pub gifts: u32,
    /// The name that its player had when they joined.
    pub joined_as: Option<Name>,
}

#[derive(State, Clone, Copy, Default)]
pub struct MatchesPlayed(pub u32);

#[derive(State, Clone, Copy, Default)]
pub struct TicksPlayed(pub u32);

impl Party {
    fn stride(&self) -> i32 {
        self.0.parse().unwrap()
    }
}

impl Game for Party {
    type Config = Rules;
    type Input = u8;
    type Command = u8;
    type Event = u8;

    fn id(&self) -> GameId {
        GameId::new("party", 1).with_text(&self.0)
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        sim.seed(rules.seed);
        sim.prefab(WALKER).with(Walker { stride: self.stride(), ..Walker::default() });
        sim.keep_on_restart::<MatchesPlayed>();
        sim.resource_mut::<TicksPlayed>();
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        let (walker, name) = (sim.spawn(WALKER).owner(player).id(), sim.player_data(player));
        sim.get_mut::<Walker>(walker).unwrap().joined_as = name;
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        sim.despawn_owned(player);
    }

    fn stand_in(&self, sim: &Sim<Self>, player: Player) -> Option<u8> {
        (sim.config().has_bots && sim.players().contains(player)).then_some(100)
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, gift: &u8) {
        let walker = sim.find_owned::<Walker>(player).unwrap().0;
        sim.get_mut::<Walker>(walker).unwrap().gifts += u32::from(*gift);
        sim.emit(*gift);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        for player in sim.players() {
            let (walker, step) =
                (sim.find_owned::<Walker>(player).unwrap().0, i32::from(sim.input_of(player)));
            sim.get_mut::<Walker>(walker).unwrap().at.x += Fx::from_int(step * self.stride());
        }
        sim.resource_mut::<TicksPlayed>().0 += 1;
        if sim.match_ticks() == sim.config().ticks {
            sim.resource_mut::<MatchesPlayed>().0 += 1;
            sim.finish();
        }
    }

    fn tuning(&self) -> &[u8] {
        self.0.as_bytes()
    }

    fn retune(&self, tuning: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(tuning).into_owned();
        text.parse::<i32>().map(|_| Self(text)).map_err(|error| error.to_string())
    }
}

pub fn walker(world: &World, seat: u8) -> Walker {
    *world.find_owned(Player(seat)).unwrap().1
}

/// A network with round trips of 100 ms.
pub fn rig(seed: u64, loss_percent: u32) -> Rig<Party> {
    Rig::new(seed, Link::new(100.0, 10.0, loss_percent.into()), |request| {
        mix(request.player.0.into(), u64::from(request.tick.0 / 9)) as u8 % 4
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seating {
    Peers,
    /// Seat 0 hosts, at the address [`SERVER`].
    Hosted,
    Dedicated,
}

pub const SEATINGS: [Seating; 3] = [Seating::Peers, Seating::Hosted, Seating::Dedicated];

impl Seating {
    pub fn address(self, seat: u8) -> u16 {
        if (self, seat) == (Self::Hosted, 0) { SERVER } else { seat.into() }
    }

    pub fn host(self) -> u16 {
        if self == Self::Peers { 0 } else { SERVER }
    }

    /// What a player of `seat` starts, who does not host.
    pub fn guest(self, rules: Rules, seat: u8, seats: u8) -> Builder<Party> {
        if self == Self::Peers {
            peer(party(), rules, seat, seats)
        } else {
            client(party(), rules, seat, seats)
        }
    }

    /// Plays until all are in. `house` is applied to the server or to every peer, and `each` to
    /// every node.
    pub fn seat(
        self,
        rig: &mut Rig<Party>,
        (rules, seats): (Rules, u8),
        house: impl Fn(Builder<Party>) -> Builder<Party>,
        each: impl Fn(Builder<Party>) -> Builder<Party>,
    ) {
        let server = || each(house(Session::server(party(), rules).seats(seats).wait_for(seats)));
        match self {
            Self::Peers => {}
            Self::Hosted => rig.add(SERVER, server().local(0)),
            Self::Dedicated => rig.add(SERVER, server()),
        }
        for seat in u8::from(self == Self::Hosted)..seats {
            let guest = each(self.guest(rules, seat, seats));
            rig.add(seat.into(), if self == Self::Peers { house(guest) } else { guest });
        }
        rig.start();
        rig.run_until(300, |rig| {
            rig.all(|node| node.session.verified().players().len() == usize::from(seats))
        });
    }

    pub fn plain(
        self,
        seed: u64,
        loss_percent: u32,
        house: impl Fn(Builder<Party>) -> Builder<Party>,
    ) -> Rig<Party> {
        let mut rig = rig(seed, loss_percent);
        self.seat(&mut rig, (Rules::default(), SEATS), house, |builder| builder);
        rig
    }
}

impl Rig<Party> {
    pub fn all(&self, holds: impl Fn(&Node<Party>) -> bool) -> bool {
        self.nodes.values().all(holds)
    }

    pub fn addresses(&self) -> Vec<u16> {
        self.nodes.keys().copied().collect()
    }

    /// Plays on until `enquiry`, made from `address`, is answered.
    pub fn enquire(
        &mut self,
        address: u16,
        mut enquiry: Enquiry<Party, u16>,
    ) -> Result<Invitation<Party, u16>, EnquiryError> {
        loop {
            let now = self.network.now();
            if let Some(invitation) = enquiry.poll(now, &mut self.network.socket(address))? {
                return Ok(invitation);
            }
            self.step();
        }
    }

    #[track_caller]
    pub fn assert_plays_on(&mut self) {
        let before: Vec<_> =
            self.addresses().into_iter().map(|address| self.verified(address)).collect();
        self.run(120);
        for (address, before) in self.addresses().into_iter().zip(before) {
            assert!(self.verified(address) > before + 60, "{address}: {:?}", self.session(address));
            assert_eq!(self.node(address).count(|event| matches!(event, Event::Desync(_))), 0);
        }
        self.assert_agreement(party());
    }
}

impl Node<Party> {
    pub fn count(&self, is_wanted: impl Fn(&Event<u8>) -> bool) -> usize {
        self.events.iter().filter(|event| is_wanted(event)).count()
    }

    pub fn is(&self, status: Status) -> bool {
        *self.session.status() == status
    }

    pub fn end_reason(&self) -> Option<EndReason> {
        if let Status::Ended(reason) = self.session.status() { Some(reason.clone()) } else { None }
    }

    pub fn messages(&self) -> Vec<(u8, Vec<u8>)> {
        self.find(|event| {
            if let Event::Message(it) = event { Some((it.from.0, it.bytes.clone())) } else { None }
        })
    }
}
