-- At inference, batch norm scales and shifts each channel by numbers that are known beforehand, so
-- the convolution before it can do that with other weights.
local NORMS = {
  "aten.batch_norm.default",
  "aten.native_batch_norm.default",
  "aten._native_batch_norm_legit.default",
  "aten._native_batch_norm_legit_no_training.default",
  "onnx.BatchNormalization",
}
local CONVOLUTIONS = { "convolution", "conv1d", "conv2d", "conv3d", "Conv" }
local TRANSPOSED = { "conv_transpose1d", "conv_transpose2d", "conv_transpose3d", "ConvTranspose" }
local FLOATS = { float16 = true, bfloat16 = true, float32 = true, float64 = true }

---@param node Node
---@return table<string, any> args In which a name that its schema lacks is nil, and no error.
local function given(node)
  local args = {}
  for _, parameter in ipairs(node.graph:schema(node.op)) do
    args[parameter.name] = node.args[parameter.name]
  end
  return args
end

---@param value Value
---@param length integer
---@return number[]
local function read(value, length)
  local numbers, reason = value:evaluate()
  if not numbers then
    dimscope.decline(reason)
  elseif not FLOATS[value.dtype] or #numbers ~= length then
    dimscope.decline(value.name .. " is " .. value.type .. ", which does not fit")
  end
  return numbers
end

---@param norm Node
---@param channels integer
---@param bias? number[] The convolution's.
---@return number[] scale, number[] shift
local function scale_and_shift(norm, channels, bias)
  local args = given(norm)
  if args.training or (args.training_mode or 0) ~= 0 or args.spatial == 0 then
    dimscope.decline("it does not normalize each channel by stored statistics")
  end
  local function optional(weight)
    return weight and read(weight, channels) or {}
  end
  local gamma, beta = optional(args.weight or args.scale), optional(args.bias or args.B)
  local mean = optional(args.running_mean or args.input_mean or args.mean)
  local variance = optional(args.running_var or args.input_var or args.var)
  if #mean ~= channels or #variance ~= channels then
    dimscope.decline("it has no stored statistics")
  end
  local scale, shift, epsilon = {}, {}, args.eps or args.epsilon
  for c = 1, channels do
    scale[c] = (gamma[c] or 1) / math.sqrt(variance[c] + epsilon)
    shift[c] = ((bias and bias[c] or 0) - mean[c]) * scale[c] + (beta[c] or 0)
  end
  return scale, shift
end

---A weight is [out, in/groups, ...], or [in, out/groups, ...] if transposed.
---@param shape integer[]
---@param scale number[]
---@param groups? integer Given only for a transposed convolution.
---@return Tensor factors
local function spread(shape, scale, groups)
  local sizes, values = { shape[1], groups and shape[2] or 1 }, {}
  for row = 0, sizes[1] - 1 do
    for column = 1, sizes[2] do
      local channel = groups and row // (shape[1] // groups) * shape[2] + column or row + 1
      values[#values + 1] = scale[channel]
    end
  end
  for dim = 3, #shape do
    sizes[dim] = 1
  end
  return { dtype = "float64", shape = sizes, values = values }
end

---@param norm Node
---@return Node
local function convolution_before(norm)
  local image = norm.args[1]
  local conv = image.producer
  if not conv:is(CONVOLUTIONS, TRANSPOSED) or conv.graph ~= norm.graph or not conv.is_known then
    dimscope.decline("it does not follow a convolution")
  elseif image.use_count > 1 then
    dimscope.decline(image.name .. " has other users")
  elseif not image.rank or image.rank ~= conv.args[2].rank then
    dimscope.decline(image.name .. " may have no batch dim")
  end
  for i = 2, #norm.results do
    if norm.results[i].use_count > 0 then
      dimscope.decline("its statistics are used")
    end
  end
  return conv
end

---@param norm Node
local function fold(norm)
  local graph, conv = norm.graph, convolution_before(norm)
  local args, weight, bias = given(conv), conv.args[2], conv.args[3]
  local shape = weight.shape
  if not weight.is_constant then
    dimscope.decline(select(2, weight:evaluate()))
  elseif not weight.has_values then
    dimscope.decline(weight.name .. " is computed, and is no weight")
  end
  local groups = (args.transposed or conv:is(TRANSPOSED)) and (args.groups or args.group) or nil
  local channels = groups and shape[2] * groups or shape[1]
  local scale, shift = scale_and_shift(norm, channels, bias and read(bias, channels))

  local unused = { weight, table.unpack(norm.operands, 2) }
  unused[#unused + 1] = bias
  local name = conv.result.name
  -- The old weight's strides may have decided the result's, on which its users may depend.
  local old = norm.result
  local layout = old.strides and { dtype = old.dtype, shape = old.shape, strides = old.strides }
  conv.args[2] = weight:fold(name .. "_weight", spread(shape, scale, groups))
  conv.args[3] = graph:add_constant({
    name = name .. "_bias",
    dtype = weight.dtype,
    shape = { channels },
    values = shift,
  })
  old:replace_all_uses_with(layout and graph:build_restride(norm, conv.result, layout) or conv)
  graph:erase(norm)
  for _, value in ipairs(unused) do
    if value.live then
      value.graph:sweep(value.producer)
    end
  end
end

---@type Pass
return {
  name = "fold-batch-norm",
  summary = "Fold each batch norm into the convolution before it, with new weights",
  cleanup = true,
  run = function(graph)
    for norm in graph:find_nodes({ op = NORMS }) do
      graph:rewrite(norm, fold)
    end
  end,
}
