//! A game in C: a block of bytes and a step function, as a `Game`.
//!
//! The block is held as the rows of one component, so a tick saves and hashes only the pages that
//! it changed.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use retick::Difference;
use retick::prelude::*;
use retick_host::Export;

use crate::boundary::{Outcome, failure, invalid, items, text};
use crate::types::*;

pub(crate) const CHUNK: Prefab = Prefab::new("retick.block");
const CHUNK_BYTES: usize = size_of::<Chunk>();
const INPUT_BYTES: usize = RETICK_MAX_INPUT_BYTES as usize;

#[derive(State, Clone, Copy, PartialEq, Pod, Zeroable)]
#[state(pod)]
#[repr(transparent)]
struct Chunk([u64; 32]);

#[derive(State, Clone, Copy)]
pub(crate) struct Config([u8; RETICK_MAX_CONFIG_BYTES as usize]);

/// Encoded, it is a [`RetickCue`].
#[derive(State, Clone, Copy)]
pub(crate) struct Cue(u32, [i32; 3]);

/// Memory that C may take for any of its types.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Aligned(pub [u8; CHUNK_BYTES]);

#[derive(Default)]
struct Scratch {
    state: Vec<Aligned>,
    inputs: Vec<Aligned>,
}

#[derive(Clone)]
pub(crate) struct Block {
    id: GameId,
    state_bytes: usize,
    input_bytes: usize,
    setup: RetickSetup,
    step: unsafe extern "C" fn(*mut c_void, *mut c_void, *mut RetickTick),
    /// The caller's pointer, which is only ever handed back.
    user: usize,
    fields: Arc<[Field]>,
}

struct Field {
    name: String,
    offset: usize,
    bytes: usize,
    count: usize,
    stride: usize,
}

/// # Safety
/// The definition's pointers keep to the header's contract.
pub(crate) unsafe fn define(def: &RetickBlockDef) -> Outcome<Export<Block>> {
    for (name, bytes, range) in [
        ("state_bytes", def.state_bytes, 1..=RETICK_MAX_STATE_BYTES),
        ("input_bytes", def.input_bytes, 1..=RETICK_MAX_INPUT_BYTES),
        ("config_bytes", def.config_bytes, 0..=RETICK_MAX_CONFIG_BYTES),
    ] {
        if !range.contains(&bytes) {
            return Err(invalid(format_args!(
                "{name} is {bytes}: choose from {} to {}",
                range.start(),
                range.end()
            )));
        }
    }
    let step = def.step.ok_or_else(|| failure(RetickResult::NullPointer, "step is null"))?;
    // SAFETY: passed on.
    let (name, fields) =
        unsafe { (text("name", def.name)?, items("fields", def.fields, def.field_count)?) };
    if !(1..=64).contains(&name.len()) {
        return Err(invalid("the name must have from 1 to 64 bytes"));
    }
    // SAFETY: passed on.
    let fields = fields
        .iter()
        .map(|field| Field::new(unsafe { text("a field's name", field.name) }?, field, def));
    let sizes = [def.state_bytes, def.input_bytes, def.config_bytes].map(u32::to_le_bytes);
    let block = Block {
        fields: fields.collect::<Outcome<_>>()?,
        id: GameId::new(keep_for_good(name), def.rules).with_data(sizes.as_flattened()),
        state_bytes: def.state_bytes as usize,
        input_bytes: def.input_bytes as usize,
        setup: def.setup,
        step,
        user: def.user.expose_provenance(),
    };
    Ok(Export::new(block, Config([0; _])).describe_with(Block::describe))
}

/// A game's id needs a name that lasts. Each is kept once, however often it is defined.
fn keep_for_good(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name).copied().unwrap_or_else(|| String::from(name).leak());
    names.insert(kept);
    kept
}

/// The block of `world`, as pieces with their offsets. A host can send any world, so rows may be
/// missing or spare.
pub(crate) fn pieces(world: &World, block_bytes: usize) -> impl Iterator<Item = (usize, &[u8])> {
    static ZEROS: Chunk = Chunk([0; _]);
    let column = world.column::<Chunk>();
    (0..block_bytes).step_by(CHUNK_BYTES).enumerate().map(move |(row, offset)| {
        let chunk =
            column.entities().get(row).and_then(|&entity| column.get(entity)).unwrap_or(&ZEROS);
        (offset, &bytes_of(chunk)[..CHUNK_BYTES.min(block_bytes - offset)])
    })
}

fn zeroed(room: &mut Vec<Aligned>, bytes: usize) -> &mut [u8] {
    room.clear();
    room.resize(bytes.div_ceil(CHUNK_BYTES), Aligned::zeroed());
    cast_slice_mut(room)
}

impl Block {
    fn user(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.user)
    }

    fn run_step(&self, sim: &mut Sim<Self>, scratch: &mut Scratch) {
        let state = zeroed(&mut scratch.state, self.state_bytes);
        let held: &[u8] = cast_slice(sim.column::<Chunk>().rows());
        let len = held.len().min(self.state_bytes);
        state[..len].copy_from_slice(&held[..len]);

        let inputs = zeroed(&mut scratch.inputs, usize::from(sim.seats()) * self.input_bytes);
        for (player, input) in sim.all_seats().iter().zip(inputs.chunks_exact_mut(self.input_bytes))
        {
            input.copy_from_slice(&sim.input_of(player)[..self.input_bytes]);
        }
        let (config, mut cues) =
            (Aligned(sim.config().0), [RetickCue::default(); RETICK_MAX_CUES as usize]);
        let mut tick = RetickTick {
            tick: sim.match_ticks(),
            seats: sim.seats().into(),
            present: sim.players().bits(),
            inputs: inputs.as_ptr().cast(),
            config: (&raw const config).cast(),
            cues: cues.as_mut_ptr(),
            cue_count: 0,
            finish: false,
        };
        // SAFETY: each buffer is as long as the definition says, and outlives the call.
        unsafe { (self.step)(self.user(), state.as_mut_ptr().cast(), &mut tick) };

        let chunks: &[Chunk] = cast_slice(&scratch.state);
        for (row, chunk) in chunks.iter().enumerate().take(sim.column::<Chunk>().entities().len()) {
            if sim.column::<Chunk>().rows()[row] != *chunk {
                *sim.column_mut::<Chunk>().row_mut(row) = *chunk;
            }
        }
        for cue in cues.iter().take(tick.cue_count as usize) {
            sim.emit(Cue(cue.kind, cue.values)).kind(cue.kind);
        }
        if tick.finish {
            sim.finish();
        }
    }

    /// Turns a difference in one word of a chunk into the block's own terms.
    fn describe(&self, world: &World, difference: &Difference) -> String {
        let in_block = || {
            let row = world.column::<Chunk>().row_of(difference.entity?)?;
            let word: usize =
                difference.field.strip_prefix('[')?.strip_suffix(']')?.parse().ok()?;
            let [ours, theirs] =
                difference.values.each_ref().map(|value| value.parse().ok().map(u64::to_ne_bytes));
            Some(self.describe_word(row * CHUNK_BYTES + word * 8, [ours?, theirs?]))
        };
        in_block().unwrap_or_else(|| difference.to_string())
    }

    /// A line for each named field that differs in the word at `start`, and for each such byte that
    /// has no name.
    fn describe_word(&self, start: usize, words: [[u8; 8]; 2]) -> String {
        let (mut lines, mut at) = (Vec::new(), 0);
        while let Some(first) = (at..8).find(|&byte| words[0][byte] != words[1][byte]) {
            let (name, span) =
                match self.fields.iter().find_map(|field| field.item_at(start + first)) {
                    Some((name, item)) => {
                        (name + " at ", item.start.max(start) - start..(item.end - start).min(8))
                    }
                    None => (String::new(), first..first + 1),
                };
            let [ours, theirs] = words.map(|word| hex(&word[span.clone()]));
            lines.push(format!("{name}byte {}: 0x{ours} against 0x{theirs}", start + span.start));
            at = span.end;
        }
        lines.join("\n")
    }
}

/// As a little-endian number.
fn hex(bytes: &[u8]) -> String {
    bytes.iter().rev().fold(String::new(), |text, byte| text + &format!("{byte:02x}"))
}

impl Field {
    fn new(name: &str, field: &RetickField, def: &RetickBlockDef) -> Outcome<Self> {
        let stride = if field.stride == 0 { field.bytes } else { field.stride };
        let last =
            u64::from(field.offset) + u64::from(field.count.saturating_sub(1)) * u64::from(stride);
        if field.bytes == 0
            || stride < field.bytes
            || last + u64::from(field.bytes) > u64::from(def.state_bytes)
        {
            return Err(invalid(format_args!(
                "the field {name} is empty, overlaps itself or ends past the block"
            )));
        }
        let [offset, bytes, count, stride] =
            [field.offset, field.bytes, field.count, stride].map(|it| it as usize);
        Ok(Self { name: name.to_owned(), offset, bytes, count, stride })
    }

    /// The name and the bytes of the item that covers `offset`.
    fn item_at(&self, offset: usize) -> Option<(String, std::ops::Range<usize>)> {
        let index = offset.checked_sub(self.offset)? / self.stride;
        let start = self.offset + index * self.stride;
        (index < self.count.max(1) && offset < start + self.bytes).then(|| {
            let name =
                if self.count == 0 { self.name.clone() } else { format!("{}[{index}]", self.name) };
            (name, start..start + self.bytes)
        })
    }
}

impl Game for Block {
    type Config = Config;
    type Input = [u8; INPUT_BYTES];
    type Command = ();
    type Event = Cue;

    fn id(&self) -> GameId {
        self.id
    }

    fn setup(&self, config: &Config, sim: &mut Sim<Self>) {
        let (mut room, config) = (Vec::new(), Aligned(config.0));
        let state = zeroed(&mut room, self.state_bytes);
        if let Some(setup) = self.setup {
            // SAFETY: both are as long as the definition says, and outlive the call.
            unsafe { setup(self.user(), state.as_mut_ptr().cast(), (&raw const config).cast()) };
        }
        sim.prefab(CHUNK).always_seen();
        for chunk in cast_slice::<_, Chunk>(&room) {
            sim.spawn(CHUNK).with(*chunk);
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.with_scratch(|sim, scratch| self.run_step(sim, scratch));
    }
}
