//! The variables and items that each excerpt of the manual takes for granted.
#![allow(unused, unnameable_test_items, reason = "an excerpt is compiled, and never run")]

use std::fs::File;
use std::net::SocketAddr;
use std::time::Duration;

use retick::prelude::*;
use retick_minimal::{Minimal, Pad, Rules};
use retick_netcode::{InputRequest, Session};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A block of a page, as `build.rs` wrote it.
macro_rules! excerpt {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"))
    };
}

fn abilities(rulebook: retick::abilities::Rulebook, burning: retick::abilities::TagId) -> Outcome {
    type Abilities = retick::abilities::Abilities<Minimal>;
    const FIREBALL: Prefab = Prefab::new("fireball");
    #[derive(State, Clone, Copy)]
    struct Flight(Vec3);
    impl Flight {
        fn toward(aim: Vec3) -> Self {
            Self(aim)
        }
    }
    excerpt!("abilities-1");
    Ok(())
}

mod characters {
    use retick_physics::{d2, d3};

    use super::*;

    struct Hero {
        rising: Fx,
    }

    fn with_a_body(
        (sim, cx): (&mut Sim<Minimal>, &mut Cx<Minimal>),
        (entity, hero): (Entity, &mut Hero),
        [gravity, seconds, run]: [Fx; 3],
    ) -> Outcome {
        use d2::Controller;
        excerpt!("characters-1");
        Ok(())
    }

    fn without_a_body(
        sim: &mut Sim<Minimal>,
        (controller, mut character): (d3::Controller, d3::Character),
        [gravity, seconds]: [Fx; 2],
        filter: d3::Filter,
    ) -> Outcome {
        use d3::Space;
        excerpt!("characters-2");
        Ok(())
    }
}

fn under_ggrs(address: SocketAddr, rules: Rules) -> Outcome {
    use retick_minimal::Minimal as Dogfight;
    let (wait_for_the_next_tick, read_pad, draw) = (|| {}, Pad::default, |_: &World| {});
    excerpt!("ggrs-1")
}

mod harness {
    use retick_harness::{Harness, Scenario, Subject};
    use retick_minimal::Minimal as MyGame;

    use super::*;

    mod bot {
        pub use retick_minimal::bot::input;

        use super::*;

        pub fn command(_: &World, _: Player, _: Tick, _seed: u64) -> Option<()> {
            None
        }

        pub fn avatar(_: &World, _: Player) -> Option<Entity> {
            None
        }
    }

    fn checks(other_subject: Subject<Minimal>) -> std::process::ExitCode {
        excerpt!("harness-1");
        excerpt!("harness-3");
        excerpt!("harness-2")
    }

    fn by_hand() -> super::Outcome {
        excerpt!("harness-4");
        Ok(())
    }
}

fn maths() {
    excerpt!("maths-1");
}

fn peers(game: Minimal, config: Rules, address: SocketAddr) -> Outcome {
    excerpt!("peers-1");
    Ok(())
}

fn physics(sim: &mut Sim<Minimal>, post: Entity, gate: Entity) -> Outcome {
    use retick_physics::BodyKind;
    use retick_physics::d2::{self, *};
    const BALL: Prefab = Prefab::new("ball");
    const GOAL: Prefab = Prefab::new("goal");
    const HINGE: Prefab = Prefab::new("hinge");
    excerpt!("physics-1");
    excerpt!("physics-2");
    Ok(())
}

mod replays {
    use retick_netcode::Status;
    use retick_netcode::replay::{Recorder, Replay};
    use retick_netcode::transport::{NoNetwork, Udp};

    use super::*;

    fn read_input(_: InputRequest) -> Pad {
        Pad::default()
    }

    fn recording(mut session: Session<Minimal>, mut socket: Udp, now: Duration) -> Outcome {
        excerpt!("replays-1");
        Ok(())
    }

    fn playing(game: Minimal, now: Duration) -> Outcome {
        excerpt!("replays-2");
        Ok(())
    }
}

fn servers(game: Minimal, config: Rules, address: SocketAddr) -> Outcome {
    excerpt!("servers-1");
    Ok(())
}
