//! Box2D 3, through the raw layer of `boxdd`: its safe layer adds checks that Box2D itself does not need.
//!
//! Every call below passes ids of this one live world, and pointers that outlive the call.

use boxdd_sys::ffi::*;
use glam::DVec2;

use super::Engine;
use crate::driver::{Pose, Wish};
use crate::scene::{CARS, Scene, TICK_S};

/// The fewest there can be. With no continuous collision either, this is its fastest setting.
const SUBSTEPS: i32 = 1;

pub struct Box2d {
    world: b2WorldId,
    cars: [b2BodyId; CARS],
    saved: Vec<u8>,
}

fn narrow(vector: DVec2) -> b2Vec2 {
    b2Vec2 { x: vector.x as f32, y: vector.y as f32 }
}

fn widen(vector: b2Vec2) -> DVec2 {
    DVec2::new(vector.x.into(), vector.y.into())
}

impl Box2d {
    pub fn new(scene: &Scene, poses: &[Pose; CARS]) -> Self {
        unsafe {
            let world = b2CreateWorld(&b2WorldDef {
                gravity: narrow(DVec2::ZERO),
                enableSleep: false,
                enableContinuous: false,
                ..b2DefaultWorldDef()
            });
            let material = b2SurfaceMaterial {
                friction: scene.car.friction.to_f64() as f32,
                restitution: scene.car.restitution.to_f64() as f32,
                ..b2DefaultSurfaceMaterial()
            };
            let shape = b2ShapeDef { material, ..b2DefaultShapeDef() };
            let ground = b2CreateBody(world, &b2DefaultBodyDef());
            for corners in scene.wall_loops() {
                // A chain is solid toward its right.
                let points: Vec<_> = corners.into_iter().rev().map(narrow).collect();
                let chain = b2ChainDef {
                    points: points.as_ptr(),
                    count: points.len() as i32,
                    materials: &material,
                    materialCount: 1,
                    isLoop: true,
                    ..b2DefaultChainDef()
                };
                b2CreateChain(ground, &chain);
            }
            for &(centre, radius) in &scene.obstacles {
                let circle = b2Circle { center: narrow(centre), radius: radius as f32 };
                b2CreateCircleShape(ground, &shape, &circle);
            }
            let half = narrow(scene.half_car());
            let cars = poses.map(|pose| {
                let body = b2BodyDef {
                    type_: b2BodyType_b2_dynamicBody,
                    position: narrow(pose.pos),
                    rotation: b2Rot { c: pose.axis.x as f32, s: pose.axis.y as f32 },
                    linearVelocity: narrow(pose.vel),
                    ..b2DefaultBodyDef()
                };
                let car = b2CreateBody(world, &body);
                b2CreatePolygonShape(car, &shape, &b2MakeBox(half.x, half.y));
                car
            });
            Self { world, cars, saved: Vec::new() }
        }
    }
}

impl Engine for Box2d {
    fn poses(&self) -> [Pose; CARS] {
        self.cars.map(|car| unsafe {
            let b2Transform { p, q } = b2Body_GetTransform(car);
            Pose {
                pos: widen(p),
                axis: DVec2::new(q.c.into(), q.s.into()),
                vel: widen(b2Body_GetLinearVelocity(car)),
                spin: b2Body_GetAngularVelocity(car).into(),
            }
        })
    }

    fn steer(&mut self, wishes: &[Wish; CARS]) {
        for ((&car, wish), pose) in self.cars.iter().zip(wishes).zip(self.poses()) {
            let (vel, spin) = wish.without_tyres(&pose);
            unsafe {
                b2Body_SetLinearVelocity(car, narrow(vel));
                b2Body_SetAngularVelocity(car, spin as f32);
            }
        }
    }

    fn step(&mut self) {
        unsafe { b2World_Step(self.world, TICK_S as f32, SUBSTEPS) }
    }

    fn save(&mut self) {
        let size = unsafe { b2World_Snapshot(self.world, std::ptr::null_mut(), 0) };
        self.saved.resize(size as usize, 0);
        unsafe { b2World_Snapshot(self.world, self.saved.as_mut_ptr(), size) };
    }

    fn restore(&mut self) {
        let size = self.saved.len() as i32;
        assert!(unsafe { b2World_Restore(self.world, self.saved.as_ptr(), size) });
    }

    fn saved_bytes(&self) -> usize {
        self.saved.len()
    }
}

impl Drop for Box2d {
    fn drop(&mut self) {
        unsafe { b2DestroyWorld(self.world) }
    }
}
