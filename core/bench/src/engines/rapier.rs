//! Rapier with `enhanced-determinism`, in its fastest setting: one solver pass and no continuous collision.

use glam::DVec2;
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector};

use super::Engine;
use crate::driver::{Pose, Wish};
use crate::scene::{CARS, Scene};

pub struct Rapier {
    world: PhysicsWorld,
    cars: [RigidBodyHandle; CARS],
    saved: PhysicsWorld,
}

fn narrow(vector: DVec2) -> Vector {
    Vector::new(vector.x as f32, vector.y as f32)
}

fn widen(vector: Vector) -> DVec2 {
    DVec2::new(vector.x.into(), vector.y.into())
}

/// Cloning is quicker than deserialising.
fn copy_state(to: &mut PhysicsWorld, from: &PhysicsWorld) {
    to.islands.clone_from(&from.islands);
    to.broad_phase.clone_from(&from.broad_phase);
    to.narrow_phase.clone_from(&from.narrow_phase);
    to.bodies.clone_from(&from.bodies);
    to.colliders.clone_from(&from.colliders);
}

impl Rapier {
    pub fn new(scene: &Scene, poses: &[Pose; CARS]) -> Self {
        let mut world = PhysicsWorld::new();
        world.gravity = Vector::ZERO;
        world.integration_parameters.num_solver_iterations = 1;
        world.integration_parameters.num_internal_stabilization_iterations = 0;
        world.integration_parameters.max_ccd_substeps = 0;
        let coated = |collider: ColliderBuilder| {
            collider
                .friction(scene.car.friction.to_f64() as f32)
                .restitution(scene.car.restitution.to_f64() as f32)
        };
        for corners in scene.wall_loops() {
            let count = corners.len() as u32;
            let joints = (0..count).map(|from| [from, (from + 1) % count]).collect();
            let corners = corners.into_iter().map(narrow).collect();
            world.insert_collider(coated(ColliderBuilder::polyline(corners, Some(joints))), None);
        }
        for &(centre, radius) in &scene.obstacles {
            let ball = ColliderBuilder::ball(radius as f32).translation(narrow(centre));
            world.insert_collider(coated(ball), None);
        }
        let half = narrow(scene.half_car());
        let cars = poses.map(|pose| {
            let body = RigidBodyBuilder::dynamic()
                .translation(narrow(pose.pos))
                .rotation(pose.axis.to_angle() as f32)
                .linvel(narrow(pose.vel))
                .can_sleep(false);
            world.insert(body, coated(ColliderBuilder::cuboid(half.x, half.y))).0
        });
        Self { world, cars, saved: PhysicsWorld::new() }
    }
}

impl Engine for Rapier {
    fn poses(&self) -> [Pose; CARS] {
        self.cars.map(|car| {
            let body = &self.world.bodies[car];
            Pose {
                pos: widen(body.translation()),
                axis: DVec2::from_angle(body.rotation().angle().into()),
                vel: widen(body.linvel()),
                spin: body.angvel().into(),
            }
        })
    }

    fn steer(&mut self, wishes: &[Wish; CARS]) {
        for ((&car, wish), pose) in self.cars.iter().zip(wishes).zip(self.poses()) {
            let (vel, spin) = wish.without_tyres(&pose);
            let body = &mut self.world.bodies[car];
            body.set_linvel(narrow(vel), false);
            body.set_angvel(spin as f32, false);
        }
    }

    fn step(&mut self) {
        self.world.step();
    }

    fn save(&mut self) {
        copy_state(&mut self.saved, &self.world);
    }

    fn restore(&mut self) {
        copy_state(&mut self.world, &self.saved);
    }

    fn saved_bytes(&self) -> usize {
        bincode::serialized_size(&self.saved).expect("a world can be serialised") as usize
    }
}
