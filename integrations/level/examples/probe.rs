//! Says which points lie in a baked level's colliders: `probe FILE X,Y,Z...` prints a 1 or a 0 for
//! each.

use retick::math::{Fx, Vec3};
use retick_level::Level;
use retick_physics::{d2, d3};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut words = std::env::args().skip(1);
    let level = Level::read(&std::fs::read(words.next().ok_or("usage: probe FILE X,Y,Z...")?)?)?;
    let world = level.try_alone().map_err(|mut errors| errors.remove(0))?;
    for word in words {
        let axes = word.split(',').map(str::parse).collect::<Result<Vec<Fx>, _>>()?;
        let point = Vec3::from(<[Fx; 3]>::try_from(axes).or(Err("a point is X,Y,Z"))?);
        let (mut flat, mut solid) = (Vec::new(), Vec::new());
        if world.declares::<d2::Body>() {
            d2::Space::of(&world).overlap_point(point.truncate(), Default::default(), &mut flat);
        } else {
            d3::Space::of(&world).overlap_point(point, Default::default(), &mut solid);
        }
        print!("{}", u8::from(flat.len() + solid.len() > 0));
    }
    Ok(())
}
