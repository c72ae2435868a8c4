-- dkjson, with its encoder kept from LuaJIT's compiler. In some builds, Debian 12's among them, a
-- compiled `pairs` loop now and then ends early or yields a wrong key, and an array is then written
-- as `[]` or as an object.

local json = require("dkjson")

local jit = rawget(_G, "jit")
local seen = {}

--- Leaves `value` to the interpreter if it is a Lua function, and every function that it refers to.
---@type fun(value: any)
local function interpret(value)
  local info = type(value) == "function" and not seen[value] and debug.getinfo(value, "Su")
  if info and info.what == "Lua" then
    seen[value] = true
    jit.off(value, true)
    for index = 1, info.nups do
      interpret((select(2, debug.getupvalue(value, index))))
    end
  end
end

-- A game's sandbox may hide either.
if jit and rawget(_G, "debug") and debug.getupvalue then
  interpret(json.encode)
end

return json
