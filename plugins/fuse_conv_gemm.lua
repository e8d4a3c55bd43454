-- ONNX's Conv pads its input and adds a bias by itself, and so does Gemm add. A constant scale
-- after either can go into the weights.
local FLOATS = { float16 = true, float32 = true, float64 = true }

---@param value Value
---@param user Node
---@return Node? producer If the user alone reads its result.
local function private_producer(value, user)
  local node = value.producer
  return value.use_count == 1 and node.graph == user.graph and node.is_known and node or nil
end

---@param arg any An attribute, or an input that took its place in a later opset.
---@return any numbers Or the input itself, if they are not known.
local function literal(arg)
  return getmetatable(arg) == "value" and arg:evaluate() or arg
end

---@param pad Node
---@param rank integer
---@return integer[]? pads Before each dim and then after each, if it only adds zeros.
local function zeros_around(pad, rank)
  local args, opset = pad.args, pad.graph.opset
  local filler = opset < 11 and { args.value } or literal(args.constant_value or { 0 })
  local listed, axes = literal(args.pads), opset >= 18 and args.axes and literal(args.axes)
  local is_zero = args.mode == "constant" and type(filler) == "table" and filler[1] == 0
  if not is_zero or type(listed) ~= "table" or (axes and type(axes) ~= "table") then
    return nil
  end
  local pads, count = {}, axes and #axes or rank
  for i = 1, 2 * rank do
    pads[i] = 0
  end
  for i = 1, #listed == 2 * count and count or 0 do
    local dim = axes and axes[i] % rank + 1 or i
    pads[dim], pads[rank + dim] = listed[i], listed[count + i]
  end
  return #listed == 2 * count and math.min(table.unpack(pads)) >= 0 and pads or nil
end

---@param conv Node
local function absorb_pad(conv)
  local graph, pad = conv.graph, private_producer(conv.args[1], conv)
  local rank = pad and pad.op == "onnx.Pad" and conv.args.auto_pad == "NOTSET" and conv.args[2].rank
  local added = rank and rank > 2 and zeros_around(pad, rank)
  if not added or added[1] + added[2] + added[rank + 1] + added[rank + 2] > 0 then
    return
  end
  graph:rewrite(conv, function()
    local image, spatial, own, pads = pad.args[1], rank - 2, conv.args.pads or {}, {}
    for i = 1, spatial do
      pads[i] = (own[i] or 0) + added[2 + i]
      pads[spatial + i] = (own[spatial + i] or 0) + added[rank + 2 + i]
      -- Runtimes need not convolve what is all padding.
      local size, kernel = image.shape and image.shape[2 + i], conv.args[2].shape[2 + i]
      local extent = math.type(kernel) and (kernel - 1) * ((conv.args.dilations or {})[i] or 1) + 1
      local padding = pads[i] + pads[spatial + i]
      if padding >= (extent or 1) and not (size and graph:decide(size, ">", 0)) then
        dimscope.decline(image.name .. " may be empty, and only its padding is not")
      end
    end
    conv.args[1], conv.args.pads = image, pads
    graph:sweep(pad)
  end)
end

---@class Layer
---@field node Node A convolution or a product, whose second operand is a stored weight.
---@field channels integer
---@field axis integer Of the weight's dims, that of the result's channels, from 1.
---@field after integer How many dims of the result follow its channels.
---@field adder? Node What takes the bias; nil for a MatMul with no Add.
---@field slot? integer Which of its arguments that is.

---@param node? Node
---@return Layer?
local function layer_at(node)
  local op = node and node.op
  for i = 1, op == "onnx.Add" and 2 or 0 do
    local product = private_producer(node.args[i], node)
    local layer = product and product.op == "onnx.MatMul" and layer_at(product)
    if layer then
      layer.adder, layer.slot = node, 3 - i
      return layer
    end
  end
  local axis = (op == "onnx.Conv" and 1)
    or (op == "onnx.ConvTranspose" and node.args.group == 1 and 2)
    or (op == "onnx.Gemm" and node.args.beta == 1 and 2 - math.min(node.args.transB, 1))
    or (op == "onnx.MatMul" and node.args[2].rank == 2 and 2)
  local weight = axis and node.args[2]
  if not weight or not weight.has_values or not FLOATS[weight.dtype] or weight.numel == 0 then
    return nil
  end
  local layer = { node = node, channels = weight.shape[axis], axis = axis, after = weight.rank - 2 }
  if op ~= "onnx.MatMul" then
    layer.adder, layer.slot = node, 3
  end
  return layer
end

---@param value Value
---@param layer Layer
---@param after integer
---@return number[]? numbers One for each channel, if it holds just those, and they are finite.
local function by_channel(value, layer, after)
  local count = value.numel
  local fits = count == 1 or (count == layer.channels and value.shape[value.rank - after] == count)
  local numbers = fits and value.rank <= (layer.node.result.rank or 1) and value:evaluate()
  for c = 1, numbers and layer.channels or 0 do
    numbers[c] = numbers[c] or numbers[1]
    if numbers[c] - numbers[c] ~= 0 then
      return nil
    end
  end
  return numbers or nil
end

---@param layer Layer
---@param factors number[]
local function scale_weight(layer, factors)
  local weight, shape = layer.node.args[2], {}
  for dim = 1, weight.rank do
    shape[dim] = dim == layer.axis and layer.channels or 1
  end
  local tensor = { dtype = "float64", shape = shape, values = factors }
  layer.node.args[2] = weight:fold(layer.node.result.name .. "_weight", tensor)
  weight.graph:sweep(weight.producer)
end

---@param node Node An Add, Sub, Mul or Div.
---@param side integer Which of its operands may come from a layer.
---@return boolean? fused
local function absorb_constant(node, side)
  local graph, op, source = node.graph, node.short_op, node.args[side]
  local layer = node.args[3 - side].has_values and layer_at(private_producer(source, node))
  local numbers = layer and by_channel(node.args[3 - side], layer, layer.after)
  local bias = numbers and layer.adder and layer.adder.args[layer.slot]
  local shifts = bias and by_channel(bias, layer, 0)
  local scales, weight = op == "Mul" or op == "Div", numbers and layer.node.args[2]
  if not numbers or (bias and not shifts) or not (scales or layer.adder) then
    return false
  elseif scales and (weight.use_count > 1 or weight.dtype == "float16") then
    return false -- It would be stored twice, or could leave the range of half floats.
  end
  for c = 1, layer.channels do
    numbers[c] = op == "Div" and 1 / numbers[c] or op == "Sub" and -numbers[c] or numbers[c]
    if math.abs(numbers[c]) == math.huge then
      return false
    elseif shifts then
      shifts[c] = scales and shifts[c] * numbers[c] or shifts[c] + numbers[c]
    end
  end
  return graph:rewrite(node, function()
    if shifts or not scales then
      layer.adder.args[layer.slot] = graph:add_constant({
        name = layer.node.result.name .. "_bias",
        dtype = weight.dtype,
        shape = { layer.channels },
        values = shifts or numbers,
      })
    end
    if scales then
      scale_weight(layer, numbers)
    end
    node.result:replace_all_uses_with(source)
    graph:sweep(node)
    if bias and bias.live then
      bias.graph:sweep(bias.producer)
    end
  end)
end

---@param add Node
---@param side integer
---@return boolean? fused
local function make_gemm(add, side)
  local graph, result, addend = add.graph, add.args[side], add.args[3 - side]
  local product = result.producer.op == "onnx.MatMul" and private_producer(result, add)
  local a, b = product and product.args[1], product and product.args[2]
  if not product or a.rank ~= 2 or b.rank ~= 2 or (addend.rank or 3) > 2 or not FLOATS[a.dtype] then
    return false
  end
  -- Gemm does not broadcast its product, and runtimes differ on a sum of no terms.
  local fits = b.shape[1] and graph:decide(b.shape[1], ">", 0)
  for dim = 1, addend.rank do
    local size, whole = addend.shape[dim], result.shape[2 - addend.rank + dim]
    fits = fits and (size == 1 or (size and whole and graph:decide(size, "==", whole)))
  end
  return fits
    and graph:rewrite(add, function()
      add:set_call("onnx.Gemm", { a, b, addend })
      graph:sweep(product)
    end)
end

---@type Pass
return {
  name = "fuse-conv-gemm",
  summary = "Fuse a pad, scale or bias into an ONNX Conv or Gemm, and a MatMul with its Add",
  cleanup = true,
  run = function(graph)
    -- Operands did not broadcast by themselves before that.
    if graph.dialect ~= "onnx" or graph.opset < 7 then
      return
    end
    local ops = { "onnx.Conv", "onnx.Add", "onnx.Sub", "onnx.Mul", "onnx.Div" }
    for node in graph:find_nodes({ op = ops }) do
      local op = node.is_known and node.short_op
      if op == "Conv" then
        absorb_pad(node)
      end
      for side = 1, (op == "Add" or op == "Mul") and 2 or (op == "Sub" or op == "Div") and 1 or 0 do
        if absorb_constant(node, side) or (op == "Add" and make_gemm(node, side)) then
          break
        end
      end
    end
  end,
}
