//! Lit and hazy triangles and boxes. The shading is in the corners' colours, so it needs no shader.

use macroquad::prelude::*;

use crate::paint::blend;

pub const HAZE: Color = Color::from_hex(0x9a6f8e);
const SUN: Vec3 = vec3(0.45, 0.8, 0.4);
/// Where two thirds of a colour are lost to the haze.
const HAZE_METRES: f32 = 130.0;
/// A long face is cut into panels of about this size, so that the haze varies along it.
const PANEL_METRES: f32 = 8.0;
/// Within what macroquad takes in one draw call.
const BATCH_CORNERS: usize = 4500;

pub struct Solids {
    eye: Vec3,
    mesh: Mesh,
}

impl Solids {
    pub fn seen_from(eye: Vec3) -> Self {
        Self { eye, mesh: Mesh { vertices: Vec::new(), indices: Vec::new(), texture: None } }
    }

    /// It faces the side from which its corners run anticlockwise.
    pub fn triangle(&mut self, corners: [Vec3; 3], colour: Color) {
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or_zero();
        if normal.dot(self.eye - corners[0]) < 0.0 {
            return;
        }
        let lit = blend(BLACK, colour, 0.72 + 0.28 * normal.dot(SUN));
        for corner in corners {
            let haze = 1.0 - (-corner.distance(self.eye) / HAZE_METRES).exp();
            self.mesh.indices.push(self.mesh.vertices.len() as u16);
            self.mesh.vertices.push(Vertex::new2(corner, Vec2::ZERO, blend(lit, HAZE, haze)));
        }
        if self.mesh.vertices.len() >= BATCH_CORNERS {
            self.flush();
        }
    }

    pub fn cuboid(&mut self, centre: Vec3, rotation: Quat, half: Vec3, colour: Color) {
        let axes = Vec3::AXES.map(|axis| rotation * (axis * half));
        for face in 0..3 {
            let [out, across, up] = [0, 1, 2].map(|next| axes[(face + next) % 3]);
            self.face(centre + out, [across, up], colour);
            self.face(centre - out, [up, across], colour);
        }
    }

    fn face(&mut self, centre: Vec3, halves: [Vec3; 2], colour: Color) {
        let counts = halves.map(|half| (half.length() * 2.0 / PANEL_METRES).ceil() as u16);
        let [across, up] = [0, 1].map(|side| halves[side] * 2.0 / f32::from(counts[side]));
        for (column, row) in
            (0..counts[0]).flat_map(|column| (0..counts[1]).map(move |row| (column, row)))
        {
            let corner =
                centre - halves[0] - halves[1] + across * f32::from(column) + up * f32::from(row);
            let colour = blend(colour, BLACK, f32::from((column + row) % 2) * 0.12);
            self.triangle([corner, corner + across, corner + across + up], colour);
            self.triangle([corner, corner + across + up, corner + up], colour);
        }
    }

    pub fn flush(&mut self) {
        draw_mesh(&self.mesh);
        self.mesh.vertices.clear();
        self.mesh.indices.clear();
    }
}
