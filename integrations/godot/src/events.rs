//! The session's events as signals.

use godot::prelude::*;
use retick::Entity;
use retick::state::Layout;
use retick_host::{EventKind, Told};
use retick_netcode::Certainty;

use crate::scene::{Looks, seat_of};
use crate::values::decode;

/// The signals that tell of one event, each with its arguments. `event` is the layout of the game's
/// own.
pub(crate) fn signals(
    told: &Told,
    event: Layout,
    looks: &Looks,
) -> Vec<(&'static str, Vec<Variant>)> {
    let data = match told.kind {
        EventKind::Game => decode(event, &told.data),
        EventKind::Message => PackedByteArray::from(&told.data[..]).to_variant(),
        _ => String::from_utf8_lossy(&told.data).as_ref().to_variant(),
    };
    let id_of = |entity: Option<Entity>| entity.map_or(0, |entity| entity.bits() as i64);
    let prefab = told.prefab.and_then(|prefab| looks.get(&prefab)).map(|look| look.name.clone());
    let (seat, tick) = (seat_of(told.seat).to_variant(), told.tick.0.to_variant());
    let about = vdict! {
        "kind" => &name_of(told.kind),
        "certainty" => &name_of(told.certainty.unwrap_or(Certainty::Unpredicted)),
        "id" => told.id as i64,
        "tick" => &tick,
        "seat" => &seat,
        "source" => id_of(told.source),
        "subject" => id_of(told.subject),
        "prefab" => &prefab.unwrap_or_default(),
        "command" => told.key.map_or(0, |key| key.number),
        "code" => told.code,
        "data" => &data,
    }
    .to_variant();
    let own = match told.kind {
        EventKind::Game => {
            let names: &[_] = match told.certainty {
                Some(Certainty::Predicted) => &["predicted"],
                Some(Certainty::Confirmed) => &["confirmed"],
                Some(Certainty::Cancelled) => &["cancelled"],
                Some(Certainty::Unpredicted) | None => &["predicted", "confirmed"],
            };
            return names.iter().map(|&name| (name, vec![data.clone(), about.clone()])).collect();
        }
        EventKind::Started => Some(("started", vec![])),
        EventKind::Joined => Some(("joined", vec![seat])),
        EventKind::Left => Some(("left", vec![seat])),
        EventKind::Finished => Some(("finished", vec![tick])),
        EventKind::Message => Some(("message_received", vec![seat, data])),
        EventKind::Desync => Some(("desynced", vec![data])),
        EventKind::Ended => Some(("ended", vec![data])),
        _ => None,
    };
    [("session_event", vec![about])].into_iter().chain(own).collect()
}

/// A variant's name, as GDScript would spell it.
pub(crate) fn name_of(variant: impl std::fmt::Debug) -> GString {
    let name = format!("{variant:?}");
    GString::from(name.split('(').next().unwrap_or_default()).to_snake_case()
}
