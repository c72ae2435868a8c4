-- Asks the follower's advice for host-linux/tests/games, which compares it with the Rust follower's.
-- Each line of input is `{now_s, dt_s, pose?, current, node, mass}`.

local json = require("minirace.json")
local follower = require("minirace.follower").new()

for line in io.lines() do
  local step = assert(json.decode(line))
  if step.pose then
    follower:handle_pose(step.now_s, step.pose)
  end
  local advice, detail = follower:advise(step.now_s, step.dt_s, step.current)
  local numbers = {}
  if advice == "pull" then
    numbers = { detail:force(step.node[1], step.node[2], step.node[3], step.mass) }
  elseif advice == "respawn" then
    numbers = { detail.pos, detail.rot, detail.vel, detail.ang_vel }
  end
  print(json.encode({ advice, numbers }))
end
