//! A scene in Box2D, through the C functions that `boxdd` binds.
//!
//! The crate's safe snapshots are validated each time, which triples a rollback frame. These are
//! Box2D's own, into buffers that are kept.
#![expect(unsafe_code, reason = "Box2D is a C library")]

use boxdd_sys::ffi::*;

use super::scene::{Item, Outline, Scene, float, walking_speed};
use crate::rollback::{Engine, RING, Steerable};

/// Box2D with a scene loaded. Its worlds are global, so make them on one thread only.
pub struct Box2d {
    world: b2WorldId,
    bodies: Vec<b2BodyId>,
    moving: Vec<b2BodyId>,
    walkers: Vec<b2BodyId>,
    /// Each buffer, and how much of it is the snapshot.
    saved: [(Vec<u8>, i32); RING],
}

/// A comparison with a Box2D that checks its assertions, or leaves AVX2 unused, would flatter us.
fn require_a_fair_build() {
    assert!(
        option_env!("HOST_CFLAGS").is_some_and(|flags| flags.contains("-DNDEBUG")),
        "Box2D was built with its assertions: run cargo from inside the repository, so that it reads .cargo/config.toml"
    );
    #[cfg(target_arch = "x86_64")]
    assert_eq!(
        cfg!(feature = "box2d"),
        is_x86_feature_detected!("avx2"),
        "use `--features box2d` on a processor with AVX2, and `--features box2d-baseline` on one without"
    );
}

fn point(x: f32, y: f32) -> b2Vec2 {
    b2Vec2 { x, y }
}

fn add(world: b2WorldId, item: &Item) -> b2BodyId {
    let (a, b) = (float(item.size.x), float(item.size.y));
    // SAFETY: the world is alive, and each definition is a default one that outlives its call.
    unsafe {
        let (mut def, mut shape) = (b2DefaultBodyDef(), b2DefaultShapeDef());
        def.type_ = if item.dynamic { b2BodyType_b2_dynamicBody } else { b2BodyType_b2_staticBody };
        def.position = point(float(item.position.x), float(item.position.y));
        def.linearVelocity = point(float(item.velocity.x), float(item.velocity.y));
        def.motionLocks.angularZ = item.outline == Outline::Capsule;
        shape.density = 1.0;
        shape.material.friction = float(item.friction);
        shape.material.restitution = float(item.restitution);
        let body = b2CreateBody(world, &def);
        let circle = b2Circle { center: point(0.0, 0.0), radius: a };
        let capsule = b2Capsule { center1: point(0.0, -a), center2: point(0.0, a), radius: b };
        match item.outline {
            Outline::Box => b2CreatePolygonShape(body, &shape, &b2MakeBox(a, b)),
            Outline::Circle => b2CreateCircleShape(body, &shape, &circle),
            Outline::Capsule => b2CreateCapsuleShape(body, &shape, &capsule),
        };
        body
    }
}

impl Box2d {
    /// Loads `scene`.
    pub fn new(scene: &Scene) -> Self {
        require_a_fair_build();
        let gravity = point(0.0, scene.gravity as f32);
        // SAFETY: the definition is a default one that outlives the call.
        let world = unsafe {
            b2CreateWorld(&b2WorldDef { gravity, enableSleep: false, ..b2DefaultWorldDef() })
        };
        let bodies: Vec<_> = scene.items.iter().map(|item| add(world, item)).collect();
        let those = |is_one: fn(&Item) -> bool| {
            bodies
                .iter()
                .zip(&scene.items)
                .filter(|(_, item)| is_one(item))
                .map(|(&body, _)| body)
                .collect()
        };
        let (moving, walkers) =
            (those(|item| item.dynamic), those(|item| item.outline == Outline::Capsule));
        Self { world, moving, walkers, bodies, saved: Default::default() }
    }

    /// The size of a snapshot.
    pub fn snapshot_bytes(&self) -> i32 {
        // SAFETY: the world is alive, and a null buffer asks only for the size.
        unsafe { b2World_Snapshot(self.world, std::ptr::null_mut(), 0) }
    }

    /// Where each body is, in the scene's order.
    pub fn positions(&self) -> Vec<[f32; 2]> {
        // SAFETY: no body is ever destroyed.
        self.bodies
            .iter()
            .map(|&body| unsafe { b2Body_GetPosition(body) })
            .map(|at| [at.x, at.y])
            .collect()
    }
}

impl Drop for Box2d {
    fn drop(&mut self) {
        // SAFETY: the world is alive, and is not used again.
        unsafe { b2DestroyWorld(self.world) }
    }
}

impl Steerable for Box2d {
    fn steer(&mut self, body: usize, change: &dyn Fn([f32; 2]) -> [f32; 2]) {
        // SAFETY: the world and its bodies are alive.
        unsafe {
            let b2Vec2 { x, y } = b2Body_GetLinearVelocity(self.moving[body]);
            let [x, y] = change([x, y]);
            b2Body_SetLinearVelocity(self.moving[body], point(x, y));
        }
    }
}

impl Engine for Box2d {
    fn step(&mut self, tick: u32) {
        // SAFETY: the world and its bodies are alive.
        unsafe {
            for (walker, &body) in self.walkers.iter().enumerate() {
                let falling = b2Body_GetLinearVelocity(body).y;
                b2Body_SetLinearVelocity(body, point(walking_speed(walker, tick) as f32, falling));
            }
            b2World_Step(self.world, 1.0 / 60.0, 4);
        }
    }

    fn save(&mut self, tick: u32) {
        let (buffer, bytes) = &mut self.saved[tick as usize % RING];
        loop {
            // SAFETY: the world is alive, and it writes nothing unless the snapshot fits in the
            // buffer.
            *bytes =
                unsafe { b2World_Snapshot(self.world, buffer.as_mut_ptr(), buffer.len() as i32) };
            if *bytes as usize <= buffer.len() {
                return;
            }
            buffer.resize(*bytes as usize * 2, 0);
        }
    }

    fn restore(&mut self, tick: u32) {
        let (buffer, bytes) = &self.saved[tick as usize % RING];
        // SAFETY: the buffer starts with that many bytes of a snapshot of this world.
        assert!(
            unsafe { b2World_Restore(self.world, buffer.as_ptr(), *bytes) },
            "that tick was saved"
        );
    }
}
