-- Plays the receiving game in virtual time, for host-linux/tests/games. Each line of input is one
-- frame, `{now_s, dt_s, poses, walls?}`; each line of output is the remote car at its start.

local json = require("minirace.json")
local RemoteCar = require("examples.remote_car")

local car
for line in io.lines() do
  local frame = assert(json.decode(line))
  car = car or RemoteCar.new(frame.walls)
  for _, pose in ipairs(frame.poses) do
    car:handle_pose(frame.now_s, pose)
  end
  print(json.encode({ pos = car.body and car.body:pose().pos, respawns = car.respawns }))
  if car.body then
    car:step(frame.now_s, frame.dt_s)
  end
end
