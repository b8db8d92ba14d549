//! The collision polygons of a `TileMapLayer`. Rectangles that adjoin become one, so nothing
//! catches on their seams.

use godot::prelude::*;
use retick_level::Form;

use super::flat::Plane;
use super::walk::Surface;
use super::{call, property};

/// Well within what the physics allows of one shape.
const LONGEST_MERGED_UNITS: f32 = 256.0;

/// The least and the greatest corner, by axis.
type Span = [[f32; 2]; 2];

pub(super) fn forms(
    map: &Gd<Object>,
    plane: Plane,
    transform: Transform2D,
) -> Result<Vec<Form>, String> {
    let is_on = property::<bool>(map, "enabled") && property::<bool>(map, "collision_enabled");
    let Some(set) = property::<Option<Gd<Object>>>(map, "tile_set").filter(|_| is_on) else {
        return Ok(Vec::new());
    };
    // Godot lists them as they were painted.
    let mut cells: Vec<_> =
        call::<Array<Vector2i>>(map, "get_used_cells", &[]).iter_shared().collect();
    cells.sort_by_key(|cell| (cell.y, cell.x));
    let longest = LONGEST_MERGED_UNITS * plane.pixels_per_unit
        / transform.a.length().max(transform.b.length());

    let mut forms = Vec::new();
    for layer in 0..call::<i64>(&set, "get_physics_layers_count", &[]) {
        let of_layer = [layer.to_variant()];
        let material = call(&set, "get_physics_layer_physics_material", &of_layer);
        let surface =
            Surface::solid(call(&set, "get_physics_layer_collision_layer", &of_layer), material);
        let frame_at =
            |centre, one_way| plane.frame(transform.translated_local(centre), surface, one_way);
        let (mut blocks, mut platforms) = (Vec::new(), Vec::new());
        for &cell in &cells {
            let in_cell = |why| format!("cell {cell}: {why}");
            let centre: Vector2 = call(map, "map_to_local", &[cell.to_variant()]);
            for (points, one_way) in polygons(map, cell, layer).map_err(in_cell)? {
                match span_of(&points, centre) {
                    Some(span) if one_way => platforms.push(span),
                    Some(span) => blocks.push(span),
                    None => {
                        forms.extend(frame_at(centre, one_way).polygon(&points).map_err(in_cell)?)
                    }
                }
            }
        }
        let blocks = merged(merged(blocks, 0, longest), 1, longest);
        for (spans, one_way) in [(blocks, false), (merged(platforms, 0, longest), true)] {
            for [least, most] in spans.into_iter().map(|span| span.map(Vector2::from_array)) {
                forms.extend(frame_at((least + most) / 2.0, one_way).rectangle(most - least)?);
            }
        }
    }
    Ok(forms)
}

/// Those of one cell, about its centre, each with whether it is one-way.
fn polygons(
    map: &Gd<Object>,
    cell: Vector2i,
    layer: i64,
) -> Result<Vec<(Vec<Vector2>, bool)>, String> {
    let at = [cell.to_variant()];
    let tile = call::<Option<Gd<Object>>>(map, "get_cell_tile_data", &at);
    let tile = tile.ok_or("its tile is a scene, or is not in the tile set")?;
    let [is_transposed, flips_x, flips_y] =
        ["is_cell_transposed", "is_cell_flipped_h", "is_cell_flipped_v"]
            .map(|name| call::<bool>(map, name, &at));
    let turn = |point: &Vector2| {
        let Vector2 { x, y } = if is_transposed { Vector2::new(point.y, point.x) } else { *point };
        Vector2::new(if flips_x { -x } else { x }, if flips_y { -y } else { y })
    };
    let polygons = (0..call::<i64>(&tile, "get_collision_polygons_count", &[layer.to_variant()]))
        .map(|index| {
            let which = [layer.to_variant(), index.to_variant()];
            let points: PackedVector2Array = call(&tile, "get_collision_polygon_points", &which);
            (
                points.as_slice().iter().map(turn).collect::<Vec<_>>(),
                call(&tile, "is_collision_polygon_one_way", &which),
            )
        });
    Ok(polygons.filter(|(points, _)| !points.is_empty()).collect())
}

/// What the points cover, if they are the corners of an upright rectangle.
fn span_of(points: &[Vector2], centre: Vector2) -> Option<Span> {
    let &[a, b, c, d] = points else { return None };
    let (one, other) = (Vector2::new(a.x, c.y), Vector2::new(c.x, a.y));
    ([b, d] == [one, other] || [b, d] == [other, one])
        .then(|| [a.coord_min(c), a.coord_max(c)].map(|at| (centre + at).to_array()))
}

/// Joins those that touch along `axis`, and are alike across it.
fn merged(mut spans: Vec<Span>, axis: usize, longest: f32) -> Vec<Span> {
    let across = |span: &Span| [span[0][1 - axis], span[1][1 - axis]];
    let order = |span: &Span| (across(span), span[0][axis]);
    spans.sort_by(|one, other| {
        order(one).partial_cmp(&order(other)).unwrap_or(std::cmp::Ordering::Equal)
    });
    spans.dedup_by(|next, run| {
        let joins = across(next) == across(run)
            && next[0][axis] <= run[1][axis]
            && next[1][axis] - run[0][axis] <= longest;
        if joins {
            run[1][axis] = run[1][axis].max(next[1][axis]);
        }
        joins
    });
    spans
}
