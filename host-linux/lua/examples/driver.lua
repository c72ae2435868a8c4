-- Drives a car round a track, knowing only what the bridge's `track`, `race` and `state` say.

-- Every built-in class of car has more grip and brake than this.
local GRIP_MPS2, BRAKE_MPS2 = 7, 6
local LOOK_AHEAD_S, STEER_PER_RAD = 0.45, 2.5
-- A car is searched for this many points past its last place, so that a crossing cannot confuse it.
local SEARCH_POINTS = 30
local STUCK_MPS, STUCK_TICKS = 0.5, 120

---@type fun(a: number[], b: number[]): number
local function distance(a, b)
  return math.sqrt((a[1] - b[1]) ^ 2 + (a[2] - b[2]) ^ 2)
end

--- The angle to turn by, from -π to π, for something at `pos` that faces `rot` to face `target`.
---@type fun(pos: number[], rot: number, target: number[]): number
local function bearing(pos, rot, target)
  return (math.atan2(target[2] - pos[2], target[1] - pos[1]) - rot + math.pi) % (2 * math.pi) - math.pi
end

--- The speed at each point of a closed line that takes its bend and can brake for those to come.
---@type fun(line: number[][]): number[]
local function speeds_along(line)
  local speeds = {}
  for index, point in ipairs(line) do
    local before, after = line[(index - 2) % #line + 1], line[index % #line + 1]
    local bend = math.abs(bearing(point, bearing(before, 0, point), after))
    speeds[index] = math.sqrt(GRIP_MPS2 * distance(before, after) / 2 / math.max(bend, 1e-4))
  end
  for count = 2 * #line, 1, -1 do
    local index, after = (count - 1) % #line + 1, count % #line + 1
    local braking = 2 * BRAKE_MPS2 * distance(line[index], line[after])
    speeds[index] = math.min(speeds[index], math.sqrt(speeds[after] ^ 2 + braking))
  end
  return speeds
end

---@class Driver
local Driver = {}
Driver.__index = Driver

--- `track` is the `data` of a `track` message, and `length_m` is the car's.
---@type fun(track: table, length_m: number): Driver
function Driver.new(track, length_m)
  local line = track.road and track.road.racing_line
  local speeds = line and speeds_along(line)
  return setmetatable({ track = track, length_m = length_m, line = line, speeds = speeds }, Driver)
end

--- The point to steer for, and the speed to hold.
---@type fun(self: Driver, car: table, speed_mps: number): number[], number
function Driver:aim(car, speed_mps)
  local line = self.line
  if not line then
    local gate = self.track.checkpoints[car.checkpoint + 1]
    local is_ahead = math.abs(bearing(car.pos, car.rot, gate.pos)) < 0.3
    return gate.pos, math.sqrt(GRIP_MPS2 * (is_ahead and distance(car.pos, gate.pos) or gate.r))
  end
  local is_lost = car.resets ~= self.resets
  local from = is_lost and 1 or self.place
  self.place, self.resets = from, car.resets
  for count = from, from + (is_lost and #line or math.min(SEARCH_POINTS, #line / 4)) do
    local index = (count - 1) % #line + 1
    if distance(car.pos, line[index]) < distance(car.pos, line[self.place]) then
      self.place = index
    end
  end
  local ahead = self.place % #line + 1
  while ahead ~= self.place and distance(car.pos, line[ahead]) < self.length_m + speed_mps * LOOK_AHEAD_S do
    ahead = ahead % #line + 1
  end
  return line[ahead], math.min(self.speeds[self.place], self.speeds[ahead])
end

--- The controls for `car`, which is an entry of a `state` at `tick`.
---@type fun(self: Driver, tick: integer, car: table): table
function Driver:drive(tick, car)
  local speed_mps = distance(car.vel, { 0, 0 })
  local target, wanted_mps = self:aim(car, speed_mps)
  if speed_mps > STUCK_MPS or not self.moved_tick then
    self.moved_tick = tick
  end
  return {
    steer = bearing(car.pos, car.rot, target) * STEER_PER_RAD,
    throttle = wanted_mps - speed_mps,
    brake = (speed_mps - wanted_mps) / 2,
    reset = car.wrong_way or tick - self.moved_tick > STUCK_TICKS,
  }
end

return Driver
