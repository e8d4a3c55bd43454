-- Tells a misspelled operator from one that the model merely lacks.
local core = require("dimscope.core")
local fields = require("dimscope.fields")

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

---@param op string
---@return string? name
local function nearest(op)
  if known[op .. ".default"] or known[op .. ".Tensor"] then
    return op .. (known[op .. ".Tensor"] and ".Tensor" or ".default")
  end
  -- Case does not count in the distance, so those that begin as it does come first.
  local alike, others = {}, {}
  for _, name in ipairs(fields.sorted_keys(known)) do
    table.insert(name:byte() == op:byte() and alike or others, name)
  end
  return core.nearest_word(op, table.move(others, 1, #others, #alike + 1, alike))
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
