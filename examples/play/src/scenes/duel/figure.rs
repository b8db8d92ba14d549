//! A fighter as a jointed figure, posed so that its blows reach their hit boxes.

use macroquad::prelude::*;
use retick_duel::{Action, Fighter, FrameData};
use retick_physics::fighting::{Facing, Frames};

use crate::paint::{self, INK, Lens, NIGHT, blend, flat};

const ARM: f32 = 58.0;
const LEG: f32 = 86.0;
/// The frames on which a fireball leaves the hands, as that move has no attack of its own.
const CASTING: Frames = Frames(12, 28);

/// The hip, the neck, the front and back hands, and the front and back feet, in centimetres from
/// between the feet of a fighter who faces right.
type Stance = [[i16; 2]; 6];

const GUARD: Stance = [[-4, 78], [4, 136], [40, 132], [24, 118], [26, 6], [-30, 6]];
const CROUCH: Stance = [[-14, 34], [8, 76], [40, 72], [26, 60], [28, 6], [-26, 6]];
const TUCKED: Stance = [[-6, 78], [4, 122], [34, 116], [-26, 104], [18, 40], [-18, 42]];

/// Where an action starts from, and where it reaches.
fn stances(action: Action) -> [Stance; 2] {
    match action {
        Action::Stand => [GUARD; 2],
        Action::Crouch => [CROUCH; 2],
        Action::Jump => [TUCKED; 2],
        Action::BlockHigh => [[[-10, 76], [-10, 132], [18, 160], [22, 142], [22, 6], [-36, 6]]; 2],
        Action::BlockLow => [[[-16, 32], [-4, 74], [24, 96], [28, 78], [28, 6], [-28, 6]]; 2],
        Action::Reel => [[[-2, 78], [-26, 132], [18, 112], [-54, 98], [28, 8], [-26, 6]]; 2],
        Action::Fall => [[[0, 42], [-52, 52], [-30, 98], [-78, 20], [66, 74], [70, 34]]; 2],
        Action::Down => [[[0, 14], [-56, 14], [-14, 24], [-104, 8], [62, 6], [82, 8]]; 2],
        Action::Jab => [GUARD, [[4, 78], [24, 133], [86, 126], [28, 120], [32, 6], [-30, 6]]],
        Action::LowJab => [CROUCH, [[-6, 34], [24, 74], [84, 66], [30, 58], [32, 6], [-26, 6]]],
        Action::Roundhouse => {
            [GUARD, [[26, 86], [-10, 134], [26, 134], [-48, 104], [124, 132], [8, 6]]]
        }
        Action::Sweep => [CROUCH, [[20, 26], [-8, 68], [26, 62], [-32, 10], [124, 12], [0, 6]]],
        Action::JumpKick => {
            [TUCKED, [[0, 74], [-18, 122], [18, 120], [-52, 108], [78, 30], [-12, 44]]]
        }
        Action::Throw => [GUARD, [[4, 68], [28, 118], [66, 84], [58, 68], [34, 6], [-34, 6]]],
        Action::Fireball => [GUARD, [[-2, 68], [18, 124], [70, 124], [68, 104], [38, 6], [-46, 6]]],
        Action::Uppercut => {
            [CROUCH, [[4, 86], [16, 140], [48, 196], [-12, 104], [30, 44], [-6, 6]]]
        }
    }
}

/// From 0 at rest to 1 while the attack is out.
fn extension(data: &FrameData, fighter: &Fighter) -> f32 {
    let animation = data.animation(fighter.action);
    let spans = animation.attacks().iter().map(|attack| attack.frames);
    let Frames(first, last) =
        spans.reduce(|first, last| Frames(first.0, last.1)).unwrap_or(CASTING);
    let [frame, first, last, end] =
        [fighter.playback.frame(), first, last, animation.frames()].map(f32::from);
    let (winding, recovering) =
        ((frame / first).powi(2), 1.5 * (end - frame) / (end - last).max(1.0));
    winding.min(recovering).clamp(0.0, 1.0)
}

fn joints(data: &FrameData, fighter: &Fighter, seconds: f64) -> [Vec2; 6] {
    let [rest, reach] =
        stances(fighter.action).map(|stance| stance.map(|[x, y]| vec2(x.into(), y.into())));
    let share = extension(data, fighter);
    let mut joints: [Vec2; 6] = std::array::from_fn(|joint| rest[joint].lerp(reach[joint], share));
    if fighter.action.is_free() {
        let breath = (seconds * 5.0).sin() as f32 * 2.0;
        joints[..4].iter_mut().for_each(|joint| joint.y += breath);
    }
    if fighter.action == Action::Stand && fighter.velocity.x.to_f32() != 0.0 {
        let (sin, cos) = (fighter.facing.forward(fighter.at.x).to_f32() / 16.0).sin_cos();
        joints[4] += vec2(sin * 14.0, cos.max(0.0) * 9.0);
        joints[5] += vec2(-sin * 14.0, (-cos).max(0.0) * 9.0);
    }
    joints
}

/// The elbow or knee of a limb of `length`, which bends to the left of its way if `side` is 1.
fn bend(root: Vec2, tip: Vec2, length: f32, side: f32) -> Vec2 {
    let slack = (length * length - root.distance_squared(tip)).max(0.0).sqrt() / 2.0;
    root.lerp(tip, 0.5) + (tip - root).normalize_or_zero().perp() * slack * side
}

pub fn draw(lens: Lens, data: &FrameData, fighter: &Fighter, colour: Color, seconds: f64) {
    let (feet, forward) =
        (flat(fighter.at), if fighter.facing == Facing::Right { 1.0 } else { -1.0 });
    let (scale, shadow) = (lens.pixels(feet, 1.0), lens.point(feet * Vec3::X));
    let spread = scale * 52.0 / (1.0 + feet.y / 250.0);
    draw_ellipse(shadow.x, shadow.y, spread, spread / 6.0, 0.0, NIGHT.with_alpha(0.5));

    let [hip, neck, front_hand, back_hand, front_foot, back_foot] = joints(data, fighter, seconds);
    let colour = if fighter.action == Action::Reel { blend(colour, WHITE, 0.55) } else { colour };
    let (far, up) = (blend(colour, NIGHT, 0.4), (neck - hip).normalize());
    let (shoulder, head) = (neck - up * 6.0, neck + up * 21.0);
    let place = |joint: Vec2| lens.point(feet + vec3(joint.x * forward, joint.y, 0.0));
    let bone = |from, to, width: f32, colour| {
        paint::stroke(place(from), place(to), width * scale, colour);
        [from, to].into_iter().for_each(|end| paint::disc(place(end), width * scale / 2.0, colour));
    };
    let limb = |root, tip, length, side: f32, colour| {
        let (middle, width) = (bend(root, tip, length, side), length / 5.0);
        bone(root, middle, width, colour);
        bone(middle, tip, width * 0.85, colour);
        paint::disc(place(tip), 9.0 * scale, blend(colour, INK, 0.65));
    };
    limb(shoulder, back_hand, ARM, -1.0, far);
    limb(hip, back_foot, LEG, 1.0, far);
    bone(hip, shoulder - up * 4.0, 29.0, blend(colour, NIGHT, 0.15));
    limb(hip, front_foot, LEG, 1.0, colour);
    bone(hip + up * 9.0 + up.perp() * 13.0, hip + up * 9.0 - up.perp() * 13.0, 6.0, NIGHT);
    paint::disc(place(head), 16.0 * scale, colour);
    bone(head + up * 2.0 - up.perp() * 2.0, head + up * 2.0 - up.perp() * 13.0, 6.0, NIGHT);
    limb(shoulder, front_hand, ARM, -1.0, colour);
}
