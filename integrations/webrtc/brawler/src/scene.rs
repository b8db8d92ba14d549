//! What the page draws, in metres with y upward.

use retick::math::Vec2;
use retick_brawler::{
    Action, Brawler, Fighter, ISLAND, ISLAND_HALF_SIZE, LEDGE, LIFT, PLATFORM_HALF_SIZE, Profile,
    SHUTTLE,
};
use retick_netcode::Session;
use retick_netcode::transport::Address;
use retick_physics::fighting::{AttackKind, Facing};
use serde::Serialize;

use crate::Table;

/// The stage at one moment.
#[derive(Default, Serialize)]
pub struct Scene {
    ground: Vec<Area>,
    fighters: Vec<Figure>,
    kill_cam: Option<Box<Scene>>,
}

/// A centre, and then half a width and half a height.
type Area = [f32; 4];

#[derive(Serialize)]
struct Figure {
    seat: u8,
    name: String,
    body: Area,
    fist: Option<Area>,
    faces_right: bool,
    is_stunned: bool,
    health: f32,
    guard: f32,
}

impl Table {
    /// The newest view.
    pub fn scene(&self) -> Scene {
        let kill_cam = self.party.kill_cam().map(|cam| Box::new(Scene::of(cam)));
        Scene { kill_cam, ..self.session.as_ref().map(Scene::of).unwrap_or_default() }
    }
}

impl Scene {
    fn of<A: Address>(session: &Session<Brawler, A>) -> Self {
        let (game, view) = (session.game(), session.view());
        let area = |entity, offset: Vec2, half: Vec2| {
            let at = view.pose(entity)?.xy();
            Some([
                at.x + offset.x.to_f32(),
                at.y + offset.y.to_f32(),
                half.x.to_f32(),
                half.y.to_f32(),
            ])
        };
        let ground = view.entities().filter_map(|(entity, prefab)| match prefab == ISLAND {
            true => area(entity, Vec2::ZERO, ISLAND_HALF_SIZE),
            false => area(entity, Vec2::ZERO, PLATFORM_HALF_SIZE)
                .filter(|_| [LEDGE, LIFT, SHUTTLE].contains(&prefab)),
        });
        let figure = |(entity, fighter): (_, Fighter)| {
            let world = view.world_of(entity);
            let (player, vitals) = (world.owner_of(entity)?, game.vitals(world, entity));
            let strike = fighter
                .pose(game, Vec2::ZERO)
                .attack_boxes(AttackKind::Strike)
                .next()
                .map(|it| it.1);
            Some(Figure {
                seat: player.0,
                name: Profile::of(world, player).name.to_string(),
                body: area(entity, Vec2::ZERO, Fighter::HALF_SIZE)?,
                fist: strike
                    .and_then(|rect| area(entity, rect.centre(), rect.max() - rect.centre())),
                faces_right: fighter.facing == Facing::Right,
                is_stunned: fighter.action == Action::Stunned,
                health: vitals.health.to_f32(),
                guard: vitals.guard.to_f32(),
            })
        };
        let fighters =
            view.iter::<Fighter>().filter(|(_, it)| it.action != Action::Out).filter_map(figure);
        Self { ground: ground.collect(), fighters: fighters.collect(), kill_cam: None }
    }
}
