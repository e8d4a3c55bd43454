-- Patterns: small subgraphs written as calls, such as "mul(x, sigmoid(x))". See dimscope-lua(3).
local fields = require("dimscope.fields")
local spelling = require("dimscope.spelling")

local pattern = {}

---@alias Captures table<string, any>

---A bare name, which captures, or a dotted one that is about to be called.
---@class Name
---@field [1] string
local Name = {}

---@class Call
---@field op string
---@field args table By position and by name.
---@field open boolean Arguments that it does not mention may be anything.
---@field capture? string
local Call = {}
Call.__index = Call

local REST = {}

---@param text string
---@return Name
local function new_name(text)
  return setmetatable({ text }, Name)
end

---@param key string
function Name:__index(key)
  return new_name(self[1] .. "." .. key)
end

---@param args table
---@return boolean
local function has_named_fields(args)
  return next(args, #args > 0 and #args or nil) ~= nil
end

---@param ... any
function Name:__call(...)
  local args = { ... }
  for i = 1, select("#", ...) do
    args[i] = args[i] == nil and dimscope.none or args[i]
  end
  -- In op{x, dim = 1} the table is the arguments; in op({x, y}) it is the first of them.
  local only = #args == 1 and args[1]
  if type(only) == "table" and not getmetatable(only) and has_named_fields(only) then
    args = only
  end
  local open = args[#args] == REST
  if open then
    args[#args] = nil
  end
  return setmetatable({ op = self[1], args = args, open = open }, Call)
end

---@param name string
function Call:as(name)
  self.capture = name
  return self
end

local names = setmetatable({}, {
  __index = function(_, name)
    return name == "none" and dimscope.none or new_name(name)
  end,
})

---Lua's own parser reads the text, in which every name is a Name.
---@param text string
---@return Call|Name
local function parse(text)
  local chunk, problem = load("return " .. text, "=pattern", "t", names)
  local ok, tree = pcall(chunk or error, chunk and REST or problem)
  if not ok or (getmetatable(tree) ~= Call and getmetatable(tree) ~= Name) then
    local cause = ok and "it is no call" or tostring(tree):gsub("^pattern:%d+: ", "")
    error(("cannot read the pattern '%s': %s"):format(text, cause))
  end
  return tree
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return (a == nil and dimscope.none or a) == (b == nil and dimscope.none or b)
  end
  for key, item in pairs(a) do
    if not same(item, b[key]) then
      return false
    end
  end
  return #a == #b
end

---@class Match
---@field captures Captures
---@field bound table<string, boolean> Also the names that captured None.
---@field nodes Node[] The root first.

---@param match Match
---@param name string
---@param actual any
---@return boolean
local function capture(match, name, actual)
  if match.bound[name] then
    return same(match.captures[name], actual)
  end
  match.captures[name], match.bound[name] = actual, name ~= "_"
  return true
end

---The bits of a significand, beyond the first.
local PRECISION = { bfloat16 = 7, float16 = 10, float32 = 23 }

---Whether `actual` is what storing `wanted` in this dtype gives.
---@param wanted any
---@param actual any
---@param dtype? string
---@return boolean
local function same_number(wanted, actual, dtype)
  if wanted == actual or type(wanted) ~= "number" or math.type(actual) ~= "float" then
    return wanted == actual
  end
  local exponent = math.floor(math.log(math.abs(wanted), 2))
  exponent = dtype == "float16" and math.max(exponent, -14) or exponent
  return PRECISION[dtype] ~= nil
    and math.abs(wanted) < math.huge
    and math.abs(wanted - actual) <= 2.0 ^ (exponent - PRECISION[dtype] - 1)
end

---Exporters put numbers into tensors, and PyTorch's then copies them.
---@param value Value
---@param count integer
---@return any[]? numbers If it always holds just so many.
local function constant_numbers(value, count)
  if value.is_written or value.numel ~= count then
    return nil
  end
  local node = value.producer
  if value.has_values then
    return value.kind ~= "input" and value:values() or nil
  elseif node:is("scalar_tensor", "full") and count == 1 then
    return { node.args[node:is("full") and "fill_value" or "s"] }
  end
  local source = node:as_noop()
  return source and constant_numbers(source, count)
end

---@param wanted any A number, or a list of them.
---@param value Value
---@return boolean
local function holds(wanted, value)
  local is_list = type(wanted) == "table"
  wanted = is_list and wanted or { wanted }
  local numbers = (not is_list or value.rank == 1) and constant_numbers(value, #wanted)
  for i = 1, numbers and #wanted or 0 do
    if not same_number(wanted[i], numbers[i], value.dtype) then
      return false
    end
  end
  return numbers and true or false
end

local match_node

---@param match Match
---@param wanted any
---@param actual any
---@return boolean
local function match_arg(match, wanted, actual)
  local class = getmetatable(wanted)
  if class == Name then
    return capture(match, wanted[1], actual)
  elseif class == Call then
    local node = getmetatable(actual) == "value" and actual.producer
    return node
      and node.result == actual
      and node.graph == match.nodes[1].graph
      and match_node(match, wanted, node)
  elseif getmetatable(actual) == "value" then
    return holds(wanted, actual)
  elseif type(wanted) == "number" and match.nodes[1].graph.dialect == "onnx" then
    return same_number(wanted, actual, "float32")
  elseif type(wanted) ~= "table" or type(actual) ~= "table" then
    return same(wanted, actual)
  end
  for i, item in ipairs(wanted) do
    if not match_arg(match, item, actual[i]) then
      return false
    end
  end
  return #wanted == #actual
end

---@param given any
---@param default any
---@return boolean
local function is_default(given, default)
  return same(given, default) or (type(given) == "table" and #given == 0 and default == nil)
end

---@param node Node
---@return Parameter[]
local function parameters_of(node)
  local parameters = node.graph:schema(node.op)
  if not parameters then
    parameters = {}
    for name in pairs(node.args) do
      parameters[#parameters + 1] = { name = name, required = true }
    end
  end
  return parameters
end

---An argument that the pattern does not mention must have its default: add(x, y) is no match for
---an addition with alpha=2.
---@param match Match
---@param call Call
---@param node Node
---@return boolean
function match_node(match, call, node)
  if not node:is(call.op) then
    return false
  end
  match.nodes[#match.nodes + 1] = node
  local args, unmatched = node.args, 0
  for _ in pairs(call.args) do
    unmatched = unmatched + 1
  end
  for position, parameter in ipairs(parameters_of(node)) do
    local wanted, actual = call.args[position], args[parameter.name]
    if wanted == nil then
      wanted = call.args[parameter.name]
    end
    if wanted ~= nil then
      unmatched = unmatched - 1
      if not match_arg(match, wanted, actual) then
        return false
      end
    elseif not call.open and (parameter.required or not is_default(actual, parameter.default)) then
      return false
    end
  end
  return unmatched == 0 and (not call.capture or capture(match, call.capture, node.result))
end

---A misspelt operator or argument would otherwise just never match.
---@param graph Graph
---@param tree any
local function check_names(graph, tree)
  if getmetatable(tree) ~= Call then
    for _, item in ipairs(type(tree) == "table" and not getmetatable(tree) and tree or {}) do
      check_names(graph, item)
    end
    return
  end
  spelling.check_operator(graph, tree.op)
  local parameters, known = graph:schema(tree.op), {}
  for position, parameter in ipairs(parameters or {}) do
    known[position], known[parameter.name] = parameter.name, true
  end
  for _, key in ipairs(fields.sorted_keys(tree.args)) do
    if parameters and not known[key] then
      error(("%s has no argument '%s' (%s)"):format(tree.op, key, table.concat(known, ", ")))
    end
    check_names(graph, tree.args[key])
  end
end

---@param graph Graph
---@param texts string|string[]
---@param where? fun(captures: Captures, root: Node): any
---@return fun(): Match?
local function each_match(graph, texts, where)
  local trees, ops = {}, {}
  for i, text in ipairs(type(texts) == "table" and texts or { texts }) do
    trees[i] = parse(text)
    assert(getmetatable(trees[i]) == Call, "a pattern is a call, such as relu(x)")
    check_names(graph, trees[i])
    ops[i] = trees[i].op
  end
  local next_node = graph:find_nodes({ op = ops })
  return function()
    for node in next_node do
      for _, tree in ipairs(trees) do
        local match = { captures = {}, bound = {}, nodes = {} }
        if match_node(match, tree, node) and (not where or where(match.captures, node)) then
          return match
        end
      end
    end
  end
end

---@param graph Graph
---@param texts string|string[]
---@return fun(): Captures?, Node?
function pattern.matches(graph, texts)
  local next_match = each_match(graph, texts)
  return function()
    local match = next_match()
    if match then
      return match.captures, match.nodes[1]
    end
  end
end

---@param match Match
---@param tree any
---@return any
local function build(match, tree)
  local class = getmetatable(tree)
  if class == Name then
    if not match.bound[tree[1]] then
      error(("the replacement uses '%s', which the pattern does not capture"):format(tree[1]))
    end
    local captured = match.captures[tree[1]]
    return captured == nil and dimscope.none or captured
  elseif class == Call then
    local root = match.nodes[1]
    return root.graph:insert_before(root, tree.op, build(match, tree.args)).result
  elseif type(tree) ~= "table" then
    return tree
  end
  local built = {}
  for _, key in ipairs(fields.sorted_keys(tree)) do
    built[key] = build(match, tree[key])
  end
  return built
end

---The replacement reads at the root what the matched nodes read earlier.
---@param match Match
local function decline_unless_movable(match)
  local root = match.nodes[1]
  for _, node in ipairs(match.nodes) do
    if node.is_known and (node.has_effects or node.is_random) then
      dimscope.decline(("%s has effects, or is random"):format(node))
    end
    for _, operand in ipairs(node == root and {} or node.operands) do
      if operand:is_written_between(node, root) then
        dimscope.decline(("%s is written to after %s reads it"):format(operand, node))
      end
    end
    if node ~= root and node.result:is_written_between(node, root) then
      dimscope.decline(("%s is written to before %s reads it"):format(node.result, root))
    end
  end
end

---@param match Match
---@param new Value
local function put_in_place(match, new)
  local root = match.nodes[1]
  local graph, old = root.graph, root.result
  if old.shape and new.shape and not new:has_same_shape(old) then
    dimscope.decline(("it is %s, and the replacement would be %s"):format(old.type, new.type))
  end
  local allowed, reason = old:can_be_replaced_by(new)
  if not allowed then
    dimscope.decline(reason)
  end
  old:replace_all_uses_with(new)
  -- The pattern named them, so even unknown operators go, unless something else uses them.
  for _, node in ipairs(match.nodes) do
    if node.live and not node.has_users and not graph:sweep(node) then
      local operands = node.operands
      graph:erase(node)
      for _, operand in ipairs(operands) do
        if operand.live and operand.graph == graph then
          graph:sweep(operand.producer)
        end
      end
    end
  end
end

---@param graph Graph
---@param rule Replacement
---@return integer
function pattern.replace(graph, rule)
  fields.check("a replacement", rule, {
    match = "string|table",
    where = "function|nil",
    with = "string|function",
  })
  local tree = type(rule.with) == "string" and parse(rule.with)
  local count = 0
  for match in each_match(graph, rule.match, rule.where) do
    local root = match.nodes[1]
    local function rewrite()
      decline_unless_movable(match)
      local new = tree and build(match, tree) or not tree and rule.with(match.captures, root)
      new = getmetatable(new) == "node" and new.result or new
      assert(getmetatable(new) == "value", "'with' must give the value that replaces the match")
      put_in_place(match, new)
    end
    if root.has_users and graph:rewrite(root, rewrite, root.result) then
      count = count + 1
    end
  end
  return count
end

return pattern
