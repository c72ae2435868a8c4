-- Joins a race room through a launcher, drives one race and prints the results.
--
--   luajit examples/racer.lua room=0042 track=oval laps=1 bots=3

local socket = require("socket")
local minirace = require("minirace")
local Driver = require("examples.driver")

local options = require("examples.options")({
  port = 4444, room = "0042", track = "oval", laps = 1, bots = 0, players = 1,
})
io.stdout:setvbuf("line")

local link = minirace.connect({ port = options.port })
link:join(options.room, { mode = "race" })

local roster, race, track, driver
local is_over = false

---@type fun(cars: table[]): table?
local function own(cars)
  for _, car in ipairs(cars) do
    if race and car.id == race.you then
      return car
    end
  end
end

---@type table<string, fun(message: table)>
local on = {}

function on.status(message)
  print("status", message.data.state, message.data.reason or "")
end

function on.error(message)
  io.stderr:write("error: ", message.data.message, "\n")
  if message.data.about == "join" or message.data.about == "setup" or link.state == "closed" then
    os.exit(1)
  end
end

function on.left(message)
  io.stderr:write("no longer in the room: ", message.data.reason, "\n")
  os.exit(is_over and 0 or 1)
end

function on.roster(message)
  roster = message.data
end

function on.track(message)
  track, driver = message.data, nil
  print("track", track.name, ("%.0f m"):format(track.length_m))
end

function on.race(message)
  race = message.data
  local car = own(race.cars)
  if race.phase == "idle" and roster.host == link.session then
    link:setup({ track = options.track, laps = options.laps, bots = options.bots, min_players = options.players })
  elseif race.phase == "waiting" and car and not car.ready then
    driver = nil
    link:ready()
  end
end

function on.state(message)
  local car = own(message.cars)
  if car and track then
    driver = driver or Driver.new(track, own(race.cars).length)
    link:input(driver:drive(message.tick, car))
  end
end

function on.event(message)
  local event = message.data
  if event.name == "E_COUNTDOWN" then
    print("countdown", event.seconds)
  elseif event.name == "E_DESYNC" then
    print("desync", event.tick)
  elseif event.name == "E_FINISH" and not driver and race.you then
    -- These are the results of a race from before this game came.
    link:ready()
  elseif event.name == "E_FINISH" then
    for rank, standing in ipairs(event.standings) do
      local time = standing.finished and ("%.3f s"):format(standing.time_s) or "did not finish"
      print(standing.car == race.you and "you" or "other", rank, standing.car, time)
    end
    print("checksum", event.checksum)
    is_over = true
  end
end

while not is_over do
  for _, message in ipairs(link:poll()) do
    if on[message.type] then
      on[message.type](message)
    end
  end
  -- A game would draw its frame here.
  socket.sleep(1 / 60)
end
link:leave()
link:close()
