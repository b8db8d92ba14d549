//! Following a host: reading its frames and acknowledging them.

use retick::{Game, Record, Tick};

use super::base::{Base, PacketKind};
use super::dispute::{Claim, Disputes, Side};
use super::feed::BASELINE_BITS;
use crate::event::Event;
use crate::transport::Address;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::endpoint::LinkId;
use crate::wire::records::read_record;

/// The most records in a frame.
const MAX_RECORDS: usize = 4096;

/// A full frame whose world is decoded and waits in the timeline.
pub(super) struct FullFrame<G: Game> {
    pub tick: Tick,
    pub chain: u64,
    pub record: Record<G>,
    pub is_repair: bool,
}

pub(super) struct Upstream<G: Game> {
    pub takes_state: bool,
    /// The newest tick acknowledged; none before the first full frame.
    baseline: Option<Tick>,
    /// With state: the tick of the delta that waits to be applied, and the low half of its hash.
    applying: Option<(Tick, u32)>,
    scratch: Record<G>,
}

impl<G: Game> Upstream<G> {
    pub fn new(seats: u8) -> Self {
        Self { takes_state: false, baseline: None, applying: None, scratch: Record::new(seats) }
    }

    pub fn is_synced(&self) -> bool {
        self.baseline.is_some()
    }

    /// Begins a packet to a host.
    #[inline]
    pub fn write_request(&self, bits: &mut BitWriter, wants_frames: bool, wants_seats: bool) {
        PacketKind::Follow.write(bits);
        bits.flag(wants_frames);
        bits.flag(wants_seats);
        bits.flag(self.baseline.is_some());
        self.baseline.iter().for_each(|baseline| bits.bits(baseline.0, BASELINE_BITS));
    }

    /// Reads a frame from where the report on inputs ends. It is taken whole or not at all.
    pub fn read_frame<A: Address>(
        &mut self,
        base: &mut Base<G, A>,
        disputes: &mut Disputes,
        (link, is_newest): (LinkId, bool),
        mut bits: BitReader,
    ) -> Option<()> {
        let (recovering, contact) = (bits.flag()?, base.contacts.get_mut(link)?);
        if is_newest {
            base.stats.recovery_entries += u64::from(recovering && !contact.recovering);
            contact.recovering = recovering;
        }
        if !bits.flag()? || !self.is_synced() {
            return Some(());
        }
        let (held, timeline) = (base.timeline.log().last(), &mut base.timeline);
        let baseline = bits.tick_near(held, BASELINE_BITS)?;
        let (last, hash) =
            (baseline + (1 + bits.count(MAX_RECORDS)? as u32), bits.optional(|bits| bits.bits(32))?);
        let last_taken = last.min(timeline.last_with_room());
        if last <= held || baseline < timeline.log().first() || self.takes_state && last_taken < last {
            return Some(());
        }
        (baseline <= held).then_some(())?;
        let records = bits.rest();
        let mut delta = records;
        self.scratch.clone_from(timeline.log().record(baseline));
        (baseline.0..last.0).try_for_each(|_| read_record(&mut delta, &mut self.scratch))?;
        if self.takes_state {
            base.decodes_left = base.decodes_left.saturating_sub(1);
            timeline.decode_truth(delta, Some(baseline), last).ok()?;
            let hash = hash.filter(|&hash| hash == timeline.decoded_hash() as u32)?;
            timeline.overwrite_when_due(None);
            self.applying = Some((last, hash));
        } else {
            self.baseline = Some(last_taken.max(held));
            if let Some(hash) = hash.filter(|_| last_taken == last) {
                disputes.claim(link, Claim { tick: last, hash, is_chain: true, side: Side::Follower });
            }
        }
        let mut records = records;
        self.scratch.clone_from(timeline.log().record(baseline));
        for tick in (baseline.0 + 1..=last_taken.0).map(Tick) {
            read_record(&mut records, &mut self.scratch)?;
            if tick > held {
                timeline.confirm(|_, record| record.clone_from(&self.scratch));
            }
        }
        Some(())
    }

    /// With state, acknowledges a delta once it has overwritten its tick.
    #[inline]
    pub fn note_applied<A: Address>(&mut self, base: &Base<G, A>, disputes: &mut Disputes, link: LinkId) {
        if let Some((tick, hash)) = self.applying.take_if(|(tick, _)| *tick <= base.timeline.verified()) {
            self.baseline = Some(tick);
            disputes.claim(link, Claim { tick, hash, is_chain: false, side: Side::Follower });
        }
    }

    pub fn take_full_frame<A: Address>(
        &mut self,
        base: &mut Base<G, A>,
        frame: &FullFrame<G>,
    ) -> Result<(), retick::Misuse> {
        let is_known = self.is_synced() && frame.tick <= base.timeline.log().last();
        if !self.takes_state && is_known && (!frame.is_repair || base.timeline.repair(frame.chain)?) {
            return Ok(());
        }
        base.timeline.jump(frame.chain, &frame.record);
        (self.baseline, self.applying) = (Some(frame.tick), None);
        if frame.is_repair {
            base.tell(Event::Repaired { tick: frame.tick });
        }
        Ok(())
    }
}
