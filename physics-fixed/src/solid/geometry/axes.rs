//! Boxes and triangles, by the axis that separates them most.

use super::convex::{Cuboid, Triangle};
use super::gap::{Feature, Gap, Search};
use crate::vector::{UNIT, V3, div, mul};

/// Edges with a smaller sine between them count as parallel: the faces beside them already tell as
/// much.
const MIN_SINE: i64 = UNIT / 32;

/// The index and the value of the greatest part.
#[inline(always)]
fn greatest(V3([x, y, z]): V3) -> (usize, i64) {
    let first = if y > x { (1, y) } else { (0, x) };
    if z > first.1 { (2, z) } else { first }
}

pub(super) fn cuboids(
    a: &Cuboid,
    b: &Cuboid,
    offset: V3,
    Search { enough, face_bias }: Search,
) -> Gap {
    // Row `i` holds axis `i` of `a` in the frame of `b`.
    let turn = [a.axes[0].along(&b.axes), a.axes[1].along(&b.axes), a.axes[2].along(&b.axes)];
    let spread = [turn[0].map(i64::abs), turn[1].map(i64::abs), turn[2].map(i64::abs)];
    let in_a = offset.along(&a.axes);
    let (axis, distance) = greatest(in_a.map(i64::abs) - a.half - b.half.along(&spread));
    let mut best =
        Gap { normal: a.axes[axis].signed(in_a.0[axis]), distance, feature: Feature::FaceOfA };
    if distance > enough {
        return best;
    }
    let in_b = offset.along(&b.axes);
    let (axis, distance) = greatest(in_b.map(i64::abs) - b.half - a.half.over(&spread));
    if distance > best.distance + face_bias / 4 {
        best =
            Gap { normal: b.axes[axis].signed(in_b.0[axis]), distance, feature: Feature::FaceOfB };
    }
    if distance > enough {
        return best;
    }

    // Edges give one point where a face gives several, so they must win by a margin.
    let mut bar = best.distance + face_bias;
    for (i, i1, i2) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
        for (j, j1, j2) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            let term = |length: i64, ratio: i64| length.wrapping_mul(ratio) >> 2;
            let centres = term(in_a.0[i2], turn[i1].0[j]) - term(in_a.0[i1], turn[i2].0[j]);
            let reach = term(a.half.0[i1], spread[i2].0[j])
                + term(a.half.0[i2], spread[i1].0[j])
                + term(b.half.0[j1], spread[i].0[j2])
                + term(b.half.0[j2], spread[i].0[j1]);
            // This is the distance times the sine between the edges, so most are dismissed without
            // a root.
            let scaled = (centres.abs() - reach) >> 28;
            if scaled < bar.min(0) {
                continue;
            }
            let sine_squared = UNIT - mul(turn[i].0[j], turn[i].0[j]);
            let signed_square = |value: i64| i128::from(value) * i128::from(value.abs());
            if sine_squared > mul(MIN_SINE, MIN_SINE)
                && signed_square(scaled) << 30 > signed_square(bar) * i128::from(sine_squared)
                && let Some((across, sine)) = a.axes[i].cross(b.axes[j]).split()
            {
                bar = div(scaled, sine);
                best = Gap {
                    normal: across.signed(centres),
                    distance: bar,
                    feature: Feature::Edges(i, j),
                };
            }
        }
    }
    best
}

pub(super) fn cuboid_and_triangle(
    a: &Cuboid,
    b: &Triangle,
    offset: V3,
    Search { enough, face_bias }: Search,
) -> Gap {
    let along = |normal: V3, feature| Gap {
        normal,
        distance: normal.dot(offset) - b.reach(-normal) - a.reach(normal),
        feature,
    };
    let mut best = along(-b.normal.signed(b.height_of(-offset)), Feature::FaceOfB);
    if best.distance > enough {
        return best;
    }
    let mut bar = best.distance + face_bias / 4;
    for normal in a.axes.into_iter().flat_map(|axis| [axis, -axis]) {
        let gap = along(normal, Feature::FaceOfA);
        if gap.distance > bar {
            (best, bar) = (gap, gap.distance);
        }
    }
    if best.distance > enough {
        return best;
    }
    bar = best.distance + face_bias;
    for (i, axis) in a.axes.iter().enumerate() {
        for (j, edge) in b.edges.iter().enumerate() {
            if let Some((across, sine)) = axis.cross(edge.axis).split()
                && sine > MIN_SINE
            {
                let gap = along(-across.signed(across.wide_dot(b.sides[j])), Feature::Edges(i, j));
                if gap.distance > bar {
                    (best, bar) = (gap, gap.distance);
                }
            }
        }
    }
    best
}
