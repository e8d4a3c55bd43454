-- Ways of cutting an ONNX tensor that one operator can do: a Slice of a Slice, and a sequence of
-- parts that is only ever indexed.

---Beyond any size, and small enough to add.
local FAR = 1 << 60
local MAX_PARTS = 64

---@param arg any An attribute, or an input that took its place in a later opset.
---@return integer[]|false|nil numbers False if they are not known.
local function literal(arg)
  if getmetatable(arg) == "value" then
    return arg:evaluate() or false
  end
  return arg
end

---@param graph Graph
---@param numbers integer[]
---@param since integer The opset from which the operator takes a tensor.
---@return Value|integer[]
local function argument(graph, numbers, since)
  local tensor = { name = "ints", dtype = "int64", shape = { #numbers }, values = numbers }
  return graph.opset >= since and graph:add_constant(tensor) or numbers
end

---@class Cut
---@field start integer
---@field stop integer
---@field step integer

---@param slice Node
---@param rank integer
---@return table<integer, Cut>? cuts By axis.
local function cuts_of(slice, rank)
  local args = slice.args
  local starts, ends, axes = literal(args.starts), literal(args.ends), literal(args.axes)
  local steps = literal(slice.graph.opset >= 10 and args.steps or nil)
  if not starts or not ends or axes == false or steps == false then
    return nil
  end
  local cuts = {}
  for i, start in ipairs(starts) do
    cuts[(axes and axes[i] or i - 1) % rank] =
      { start = start, stop = ends[i], step = steps and steps[i] or 1 }
  end
  return cuts
end

---@param index integer
---@param size? integer
---@return integer index Counted from the start, if the size is known.
local function settled(index, size)
  index = math.max(-FAR, math.min(index, FAR))
  return size and math.max(0, math.min(index < 0 and index + size or index, size)) or index
end

---@param first Cut
---@param second Cut
---@param size Size|false
---@return Cut? both If one cut does the same at every size.
local function compose(first, second, size)
  size = math.type(size) == "integer" and size or nil
  local step = first.step
  if math.min(step, second.step) < 1 or math.max(step, second.step) > (size or 1) then
    return nil
  end
  local start, stop = settled(first.start, size), settled(first.stop, size)
  local length = size and math.max(stop - start + step - 1, 0) // step
  local from, to = settled(second.start, length), settled(second.stop, length)
  if start < 0 or from < 0 then
    return nil
  elseif stop >= 0 and to >= 0 then
    stop = math.min(stop, start + to * step)
  elseif stop < 0 and to < 0 then
    stop = stop + to
  elseif math.max(stop, to) == FAR then
    stop = math.min(stop, to)
  else
    return nil
  end
  stop = stop == FAR and math.maxinteger or stop
  return { start = start + from * step, stop = stop, step = step * second.step }
end

---@param outer Node
local function merge(outer)
  local graph, inner = outer.graph, outer.args[1].producer
  local follows = inner.op == "onnx.Slice" and inner.is_known and inner.result.use_count == 1
  local x = follows and inner.graph == graph and inner.args[1]
  local first = x and (x.rank or 0) > 0 and cuts_of(inner, x.rank)
  local second = first and cuts_of(outer, x.rank)
  if not second then
    return
  end
  local starts, ends, axes, steps = {}, {}, {}, {}
  for axis = 0, x.rank - 1 do
    local cut = first[axis] or second[axis]
    if first[axis] and second[axis] then
      cut = compose(first[axis], second[axis], x.shape[axis + 1])
      if not cut then
        return
      end
    end
    if cut then
      local i = #axes + 1
      starts[i], ends[i], axes[i], steps[i] = cut.start, cut.stop, axis, cut.step
    end
  end
  graph:rewrite(outer, function()
    local merged = graph:insert_before(outer, "onnx.Slice", {
      x,
      starts = argument(graph, starts, 10),
      ends = argument(graph, ends, 10),
      axes = argument(graph, axes, 10),
      steps = graph.opset >= 10 and argument(graph, steps, 10) or nil,
    }).result
    local name = outer.result.name
    outer.result:replace_all_uses_with(merged)
    graph:sweep(outer)
    merged.name = name
  end)
end

---@param node Node A SplitToSequence.
---@return integer[]? sizes Of its parts.
local function parts_of(node)
  local x, split = node.args[1], node.args.split
  -- Without a rank, the results of a Split are not inferred.
  local given = (x.rank or 0) > 0 and literal(split or { 1 })
  if not given or (split and split.rank == 1) then
    return given and #given > 0 and #given <= MAX_PARTS and given or nil
  end
  -- Runtimes differ on whether the dim is then dropped.
  if node.args.keepdims == 0 then
    return nil
  end
  local size, each = x.shape[node.args.axis % x.rank + 1], given[1]
  if math.type(size) ~= "integer" or each < 1 or size / each > MAX_PARTS then
    return nil
  end
  local sizes = {}
  for start = 0, size - 1, each do
    sizes[#sizes + 1] = math.min(each, size - start)
  end
  return sizes
end

---@param node Node A SplitToSequence.
local function split_directly(node)
  local graph, x, axis, users = node.graph, node.args[1], node.args.axis, node.result.users
  local drops_dim = not node.args.split and node.args.keepdims == 0
  local sizes, places = not drops_dim and parts_of(node), {}
  for i, user in ipairs(users) do
    local position = user.op == "onnx.SequenceAt" and user.args[2]
    local place = position and sizes and position:evaluate()
    places[i] = place and place[1] >= -#sizes and place[1] < #sizes and place[1] % #sizes + 1
    if not places[i] and not (drops_dim and position and position.rank == 0) then
      return
    end
  end
  graph:rewrite(node, function()
    local args = sizes and { x, split = argument(graph, sizes, 13), axis = axis }
    local parts = args and graph:insert_before(node, "onnx.Split", args).results
    for i, user in ipairs(users) do
      if parts then
        user.result:replace_all_uses_with(parts[places[i]])
        user.graph:sweep(user)
      else
        user:set_call("onnx.Gather", { x, user.args[2], axis = axis })
      end
    end
    if node.live then
      graph:sweep(node)
    end
  end)
end

---@type Pass
return {
  name = "merge-slices",
  summary = "Make one ONNX operator of a Slice of a Slice, or of a sequence that is only indexed",
  cleanup = true,
  run = function(graph)
    if graph.dialect ~= "onnx" then
      return
    end
    for node in graph:find_nodes({ op = { "onnx.Slice", "onnx.SplitToSequence" } }) do
      if node.is_known and node.has_users then
        (node.op == "onnx.Slice" and merge or split_directly)(node)
      end
    end
  end,
}
