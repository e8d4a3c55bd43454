-- Tells a misspelled operator from one that the model merely lacks.
local core = require("dimscope.core")

local spelling = {}

---@type table<string, boolean>? Full names and short ones.
local known

local function learn_names()
  known = {}
  for _, name in ipairs(core.operator_names()) do
    local is_onnx = name:find("^onnx%.") or name:find("^com%.") or name:find("^ai%.")
    known[name], known[name:match(is_onnx and "([^.]*)$" or "([^.]*)%.[^.]*$") or name] = true, true
  end
end

---The letters to add, drop or change, whatever their case.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  a, b = a:lower(), b:lower()
  local row = {}
  for j = 0, #b do
    row[j] = j
  end
  for i = 1, #a do
    local diagonal = row[0]
    row[0] = i
    for j = 1, #b do
      local changed = diagonal + (a:byte(i) == b:byte(j) and 0 or 1)
      diagonal, row[j] = row[j], math.min(row[j] + 1, row[j - 1] + 1, changed)
    end
  end
  return row[#b]
end

---@param op string
---@return string? name
local function nearest(op)
  local best, least = nil, 3
  for name in pairs(known) do
    local far = name:sub(1, #op + 1) == op .. "." and op:find(".", 1, true) and 1
      or math.abs(#name - #op) < 3 and distance(op, name)
    -- Of two that differ in case alone, the one that begins as it does.
    far = far and far + (name:byte() == op:byte() and 0 or 0.5)
    if far and (far < least or (best and far == least and name < best)) then
      best, least = name, far
    end
  end
  return best
end

---@param graph Graph
---@param op string
---@return boolean
local function occurs(graph, op)
  for _, other in ipairs(graph.model.graphs) do
    if other:find_nodes({ op = op })() then
      return true
    end
  end
  return false
end

---A name in a namespace of the user's own passes, since no table could know it.
---@param graph Graph
---@param op string
function spelling.check_operator(graph, op)
  if graph:schema(op) then
    return
  elseif not known then
    learn_names()
  end
  local name = op:gsub("^edge%.", "")
  if known[name] or occurs(graph, op) then
    return
  end
  local namespace, meant = name:match("^([^.]*)%."), nearest(name)
  if meant then
    error(("there is no operator '%s'; did you mean %s?"):format(op, meant))
  elseif not namespace then
    error(("there is no operator '%s'; give a custom one its full name"):format(op))
  elseif namespace == "aten" or namespace == "onnx" then
    error(("there is no operator '%s'"):format(op))
  end
end

return spelling
