-- Drives a car of nodes and springs in circles in a free room, and follows everyone else's. Once a
-- second it prints where each of the others is, and how far that is from where it should be.
--
--   luajit examples/roamer.lua room=plaza x=40

local socket = require("socket")
local minirace = require("minirace")
local geometry = require("minirace.geometry")
local RemoteCar = require("examples.remote_car")
local SoftCar = require("examples.soft_car")

local STEP_S = 1 / 60
-- After a longer stall the game skips ahead, so that it never falls behind for good.
local MAX_LAG_S = 0.25

local options = require("examples.options")({ port = 4444, room = "plaza", x = 0, steer = 0.4, throttle = 0.15 })
io.stdout:setvbuf("line")

local link = minirace.connect({ port = options.port })
link:join(options.room)

local own = SoftCar.new({
  pos = { options.x, 0, SoftCar.RIDE_HEIGHT_M }, rot = { 0, 0, 0, 1 }, vel = { 0, 0, 0 }, ang_vel = { 0, 0, 0 },
})
-- The roster's entries, each with its `car` once that has been heard of.
local members = {}

---@type fun(number: integer): table
local function member(number)
  for _, entry in ipairs(members) do
    if entry.member == number then
      return entry
    end
  end
  return {}
end

---@type fun(message: table, now_s: number)
local function handle(message, now_s)
  if message.type == "pose" then
    local entry = member(message.member)
    entry.car = entry.car or RemoteCar.new()
    entry.car:handle_pose(now_s, message.data)
  elseif message.type == "roster" then
    for _, entry in ipairs(message.data.members) do
      -- A reconnect keeps a member's number, but a restarted relay deals the numbers out afresh.
      local old = member(entry.member)
      entry.car = old.name == entry.name and old.car or nil
    end
    members = message.data.members
  elseif message.type == "status" then
    print("status", message.data.state, message.data.reason or "")
    members = message.data.state == "lobby" and {} or members
  elseif message.type == "error" then
    io.stderr:write("error: ", message.data.message, "\n")
  end
end

---@type fun(entry: table, now_s: number)
local function report(entry, now_s)
  local pose, follower = entry.car.body:pose(), entry.car.follower
  local off_m = geometry.length(geometry.minus(follower:target(now_s).pos, pose.pos))
  local place = ("at %.1f %.1f, off by %.2f m"):format(pose.pos[1], pose.pos[2], off_m)
  print((follower:advise(now_s, STEP_S, pose)), ("%q"):format(entry.name), place)
end

local world_s, steps = socket.gettime(), 0
while link.state ~= "closed" do
  local now_s = socket.gettime()
  for _, message in ipairs(link:poll()) do
    handle(message, now_s)
  end
  world_s = math.abs(now_s - world_s) > MAX_LAG_S and now_s or world_s
  while world_s < now_s do
    own:step(STEP_S, options.steer, options.throttle)
    steps = steps + 1
    for _, entry in ipairs(members) do
      if entry.car and steps % 60 == 0 then
        report(entry, world_s)
      end
      if entry.car then
        entry.car:step(world_s, STEP_S)
      end
    end
    world_s = world_s + STEP_S
  end
  link:pose(own:pose())
  socket.sleep(math.max(world_s - socket.gettime(), 0))
end
