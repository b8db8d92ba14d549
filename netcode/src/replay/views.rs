//! A tick of a client that was sent only what it saw. Its record would not lead to its world, so a
//! replay keeps the world, as a delta against the one before, and what happened.

use retick::engine::{DeltaCodec, Reader, put_bytes, put_varint};
use retick::{Entity, Occurrence, Prefab, State, What, World};

#[derive(State, Clone, Copy)]
enum Happening<E> {
    Event(E),
    Appeared(Prefab),
    Disappeared(Prefab),
    CameIntoView(Prefab),
    LeftView(Prefab),
}

/// With its source and its subject.
type Stored<E> = (Happening<E>, [Option<Entity>; 2]);

pub(super) fn write<'a, E: State>(
    out: &mut Vec<u8>,
    codec: &mut DeltaCodec,
    [before, world]: [&World; 2],
    told: impl Iterator<Item = &'a Occurrence<E>>,
) {
    let store = |told: &Occurrence<E>| {
        let happening = match told.what {
            What::Event(event) => Happening::Event(event),
            What::Appeared(prefab) => Happening::Appeared(prefab),
            What::Disappeared(prefab) => Happening::Disappeared(prefab),
            What::CameIntoView(prefab) => Happening::CameIntoView(prefab),
            What::LeftView(prefab) => Happening::LeftView(prefab),
            _ => return None,
        };
        Some((happening, [told.source, told.subject]))
    };
    let (all, mut view): (Vec<Stored<E>>, _) = (told.filter_map(store).collect(), Vec::new());
    put_varint(&mut view, all.len() as u64);
    all.iter().for_each(|stored| stored.append_to(&mut view));
    codec.encode(world, before, &mut view);
    put_bytes(out, &view);
}

/// The world that follows `before`, and what happened on it.
pub(super) fn read<E: State>(view: &[u8], before: &World) -> Option<(World, Vec<Occurrence<E>>)> {
    let (mut reader, mut world) = (Reader(view), before.clone());
    let count = reader.count(view.len())?;
    let mut next = |_| {
        let (happening, [source, subject]): Stored<E> = reader.value()?;
        let what = match happening {
            Happening::Event(event) => What::Event(event),
            Happening::Appeared(prefab) => What::Appeared(prefab),
            Happening::Disappeared(prefab) => What::Disappeared(prefab),
            Happening::CameIntoView(prefab) => What::CameIntoView(prefab),
            Happening::LeftView(prefab) => What::LeftView(prefab),
        };
        let mut occurrence = Occurrence::about(source, None, what);
        occurrence.subject = subject;
        Some(occurrence)
    };
    let told = (0..count).map(&mut next).collect::<Option<_>>()?;
    DeltaCodec::default().decode(reader.0, before, &mut world).ok()?;
    (world.tick() == before.tick() + 1).then_some((world, told))
}
