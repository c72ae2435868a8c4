-- A car of eight nodes and 28 springs on flat ground, standing in for a game's own physics. It
-- knows nothing of the network. Its nose is along +x when it is not turned, and z is up.

local geometry = require("minirace.geometry")
local plus, minus, scaled = geometry.plus, geometry.minus, geometry.scaled
local cross, dot, length = geometry.cross, geometry.dot, geometry.length

local HALF_SIZE_M = { 2, 0.9, 0.3 }
-- The four lower nodes are the wheels. Most of the mass is there, so that it slides before it rolls.
local WHEEL_KG, ROOF_KG = 240, 60
local SPRING_N_PER_M, SPRING_NS_PER_M = 1e6, 3000
local CONTACT_HZ2, CONTACT_DAMPING_HZ = 2e4, 150
-- The longest step at which springs this stiff are stable.
local MAX_STEP_S = 0.001
local GRAVITY_MPS2 = 9.81
local FRICTION = 1
-- A tyre slides fully at this slip angle. Below `CRAWL_MPS` it acts as if it rolled that fast.
local FULL_SLIP_RAD, CRAWL_MPS = 0.15, 2
local LOCK_RAD, DRIVE_SHARE, ROLLING_DRAG_HZ = 0.5, 0.5, 0.03

---@class SoftCar
local SoftCar = {}
SoftCar.__index = SoftCar
SoftCar.RIDE_HEIGHT_M = HALF_SIZE_M[3]

---@type fun(rot: Quaternion, vector: Vector): Vector
local function rotated(rot, vector)
  local twice = scaled(cross(rot, vector), 2)
  return plus(plus(vector, twice, rot[4]), cross(rot, twice), 1)
end

--- A car at `pose`. `walls` is a list of `{ pos = Vector, normal = Vector }`: planes that it stays in front of.
---@type fun(pose: Pose, walls: table[]?): SoftCar
function SoftCar.new(pose, walls)
  local car = setmetatable({ nodes = {}, springs = {}, walls = walls or {}, rot = pose.rot }, SoftCar)
  for index = 0, 7 do
    local side = {}
    for axis = 1, 3 do
      side[axis] = math.floor(index / 2 ^ (axis - 1)) % 2 * 2 - 1
    end
    local arm = rotated(pose.rot, { side[1] * HALF_SIZE_M[1], side[2] * HALF_SIZE_M[2], side[3] * HALF_SIZE_M[3] })
    local node = {
      side = side,
      mass = side[3] < 0 and WHEEL_KG or ROOF_KG,
      pos = plus(pose.pos, arm, 1),
      vel = plus(pose.vel, cross(pose.ang_vel, arm), 1),
      -- What the game adds from outside, held through a step.
      force = { 0, 0, 0 },
    }
    for _, other in ipairs(car.nodes) do
      table.insert(car.springs, { a = other, b = node, rest_m = length(minus(node.pos, other.pos)) })
    end
    table.insert(car.nodes, node)
  end
  return car
end

--- The mean of the nodes' `key`; with an `axis`, how that differs along it for each metre of the body.
---@type fun(self: SoftCar, key: string, axis: integer?): Vector
function SoftCar:mean(key, axis)
  local sum = { 0, 0, 0 }
  for _, node in ipairs(self.nodes) do
    sum = plus(sum, node[key], (axis and node.side[axis] / HALF_SIZE_M[axis] or 1) / #self.nodes)
  end
  return sum
end

--- The rigid pose that best fits the nodes.
---@type fun(self: SoftCar): Pose
function SoftCar:pose()
  local axes, ang_vel = {}, { 0, 0, 0 }
  for axis = 1, 3 do
    axes[axis] = self:mean("pos", axis)
    ang_vel = plus(ang_vel, cross(axes[axis], self:mean("vel", axis)), 0.5)
  end
  -- Each pass turns the last fit toward the body's axes, and leaves the cube of the angle.
  for _ = 1, 2 do
    local turn = { 0, 0, 0 }
    for axis, unit in ipairs({ { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }) do
      turn = plus(turn, cross(rotated(self.rot, unit), axes[axis]), 0.5)
    end
    self.rot = geometry.turned(self.rot, turn)
  end
  return { pos = self:mean("pos"), rot = self.rot, vel = self:mean("vel"), ang_vel = ang_vel }
end

---@type fun(spring: table, dt_s: number)
local function pull_together(spring, dt_s)
  local a, b = spring.a, spring.b
  local x, y, z = b.pos[1] - a.pos[1], b.pos[2] - a.pos[2], b.pos[3] - a.pos[3]
  local span_m = math.sqrt(x * x + y * y + z * z)
  local parting_mps = ((b.vel[1] - a.vel[1]) * x + (b.vel[2] - a.vel[2]) * y + (b.vel[3] - a.vel[3]) * z) / span_m
  local impulse = (SPRING_N_PER_M * (span_m - spring.rest_m) + SPRING_NS_PER_M * parting_mps) * dt_s / span_m
  local on_a, on_b = impulse / a.mass, impulse / b.mass
  a.vel[1], a.vel[2], a.vel[3] = a.vel[1] + x * on_a, a.vel[2] + y * on_a, a.vel[3] + z * on_a
  b.vel[1], b.vel[2], b.vel[3] = b.vel[1] - x * on_b, b.vel[2] - y * on_b, b.vel[3] - z * on_b
end

--- The acceleration with which a surface pushes out a node that is `depth_m` inside it.
---@type fun(depth_m: number, leaving_mps: number): number
local function pushed_out(depth_m, leaving_mps)
  return depth_m > 0 and math.max(CONTACT_HZ2 * depth_m - CONTACT_DAMPING_HZ * leaving_mps, 0) or 0
end

--- The ground's friction on a wheel that points along `heading`, as a share of its load.
---@type fun(node: table, heading: number, throttle: number): Vector
local function traction(node, heading, throttle)
  local along, across = { math.cos(heading), math.sin(heading), 0 }, { -math.sin(heading), math.cos(heading), 0 }
  local speed_mps = dot(node.vel, along)
  local slip = dot(node.vel, across) / math.max(math.abs(speed_mps), CRAWL_MPS) / FULL_SLIP_RAD
  local drive = throttle * DRIVE_SHARE - speed_mps * ROLLING_DRAG_HZ / GRAVITY_MPS2
  return geometry.capped(plus(scaled(along, drive), across, -slip), FRICTION)
end

--- Advances by `dt_s`. `steer` and `throttle` are from -1 to 1; a remote car is given neither.
---@type fun(self: SoftCar, dt_s: number, steer: number?, throttle: number?)
function SoftCar:step(dt_s, steer, throttle)
  local steps = math.ceil(dt_s / MAX_STEP_S)
  dt_s = dt_s / steps
  for _ = 1, steps do
    local nose = self:mean("pos", 1)
    local heading = math.atan2(nose[2], nose[1])
    for _, spring in ipairs(self.springs) do
      pull_together(spring, dt_s)
    end
    for _, node in ipairs(self.nodes) do
      local load = pushed_out(-node.pos[3], node.vel[3])
      local acceleration = plus({ 0, 0, load - GRAVITY_MPS2 }, node.force, 1 / node.mass)
      if load > 0 then
        local turn = node.side[1] > 0 and (steer or 0) * LOCK_RAD or 0
        acceleration = plus(acceleration, traction(node, heading + turn, throttle or 0), load)
      end
      for _, wall in ipairs(self.walls) do
        local push = pushed_out(dot(minus(wall.pos, node.pos), wall.normal), dot(node.vel, wall.normal))
        acceleration = plus(acceleration, wall.normal, push)
      end
      node.vel = plus(node.vel, acceleration, dt_s)
      node.pos = plus(node.pos, node.vel, dt_s)
    end
  end
end

return SoftCar
