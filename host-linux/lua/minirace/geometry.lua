-- Vectors {x, y, z} and quaternions {x, y, z, w} as plain arrays. No function changes its arguments.

local geometry = {}

---@alias Vector number[]
---@alias Quaternion number[]

--- `a` plus `b` times `factor`.
---@type fun(a: Vector, b: Vector, factor: number): Vector
function geometry.plus(a, b, factor)
  return { a[1] + b[1] * factor, a[2] + b[2] * factor, a[3] + b[3] * factor }
end

---@type fun(a: Vector, b: Vector): Vector
function geometry.minus(a, b)
  return geometry.plus(a, b, -1)
end

---@type fun(a: Vector, factor: number): Vector
function geometry.scaled(a, factor)
  return { a[1] * factor, a[2] * factor, a[3] * factor }
end

---@type fun(a: Vector, b: Vector): number
function geometry.dot(a, b)
  return a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
end

---@type fun(a: Vector, b: Vector): Vector
function geometry.cross(a, b)
  return { a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1] }
end

---@type fun(a: Vector): number
function geometry.length(a)
  return math.sqrt(geometry.dot(a, a))
end

---@type fun(a: Vector, limit: number): Vector
function geometry.capped(a, limit)
  return geometry.scaled(a, limit / math.max(geometry.length(a), limit))
end

---@type fun(a: Quaternion, b: Quaternion): Quaternion
local function product(a, b)
  local result = geometry.plus(geometry.plus(geometry.cross(a, b), a, b[4]), b, a[4])
  result[4] = a[4] * b[4] - geometry.dot(a, b)
  return result
end

--- `rot` after a further turn about the direction of `turn`, by its length in radians.
---@type fun(rot: Quaternion, turn: Vector): Quaternion
function geometry.turned(rot, turn)
  local angle = geometry.length(turn)
  local step = geometry.scaled(turn, angle == 0 and 0 or math.sin(angle / 2) / angle)
  step[4] = math.cos(angle / 2)
  return product(step, rot)
end

--- The shortest turn that takes `from` to `to`.
---@type fun(from: Quaternion, to: Quaternion): Vector
function geometry.turn_between(from, to)
  local step = product(to, { -from[1], -from[2], -from[3], from[4] })
  local sine = geometry.length(step)
  if sine == 0 then
    return { 0, 0, 0 }
  end
  local angle = 2 * math.atan2(sine, math.abs(step[4]))
  return geometry.scaled(step, (step[4] < 0 and -angle or angle) / sine)
end

return geometry
