-- Another player's car: a soft car of this game's own, and the follower that pulls it along.

local Follower = require("minirace.follower")
local SoftCar = require("examples.soft_car")

---@class RemoteCar
local RemoteCar = {}
RemoteCar.__index = RemoteCar

---@type fun(walls: table[]?): RemoteCar
function RemoteCar.new(walls)
  return setmetatable({ follower = Follower.new(), walls = walls, respawns = 0 }, RemoteCar)
end

--- Takes the `data` of a `pose` message. The first one spawns the car.
---@type fun(self: RemoteCar, now_s: number, pose: Pose)
function RemoteCar:handle_pose(now_s, pose)
  self.follower:handle_pose(now_s, pose)
  self.body = self.body or SoftCar.new(self.follower:target(now_s), self.walls)
end

---@type fun(self: RemoteCar, now_s: number, dt_s: number)
function RemoteCar:step(now_s, dt_s)
  local advice, detail = self.follower:advise(now_s, dt_s, self.body:pose())
  if advice == "respawn" then
    self.body, self.respawns = SoftCar.new(detail, self.walls), self.respawns + 1
  end
  for _, node in ipairs(self.body.nodes) do
    local pos = node.pos
    node.force = advice == "pull" and { detail:force(pos[1], pos[2], pos[3], node.mass) } or { 0, 0, 0 }
  end
  self.body:step(dt_s)
end

return RemoteCar
