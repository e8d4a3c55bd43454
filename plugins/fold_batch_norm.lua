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

---@param weight Value
---@param length? integer
---@return number[]
local function read(weight, length)
  if not weight.is_weight and not weight.has_values then
    dimscope.decline(weight.name .. " is computed or given, and is no weight")
  elseif not weight.has_values then
    dimscope.decline(select(2, pcall(weight.values, weight)))
  elseif weight.is_written or weight.kind == "input" then
    dimscope.decline(weight.name .. " can change while the model runs")
  elseif not FLOATS[weight.dtype] or (length and weight.numel ~= length) then
    dimscope.decline(weight.name .. " is " .. weight.type .. ", which does not fit")
  end
  return weight:values()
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
---@param values number[]
---@param shape integer[]
---@param scale number[]
---@param groups? integer Given only for a transposed convolution.
local function scale_kernels(values, shape, scale, groups)
  local kernel, i = #values // math.max(shape[1] * shape[2], 1), 0
  for row = 0, shape[1] - 1 do
    for column = 0, shape[2] - 1 do
      local channel = groups and row // (shape[1] // groups) * shape[2] + column or row
      local factor = scale[channel + 1]
      for k = i + 1, i + kernel do
        values[k] = values[k] * factor
      end
      i = i + kernel
    end
  end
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
  local values, shape = read(weight), weight.shape
  local groups = (args.transposed or conv:is(TRANSPOSED)) and (args.groups or args.group) or nil
  local channels = groups and shape[2] * groups or shape[1]
  local scale, shift = scale_and_shift(norm, channels, bias and read(bias, channels))
  scale_kernels(values, shape, scale, groups)

  local unused = { weight, table.unpack(norm.operands, 2) }
  unused[#unused + 1] = bias
  local function constant(suffix, sizes, numbers)
    local name, dtype = conv.result.name .. suffix, weight.dtype
    return graph:add_constant({ name = name, dtype = dtype, shape = sizes, values = numbers })
  end
  -- The old weight's strides may have decided the result's, on which its users may depend.
  local old = norm.result
  local layout = old.strides and { dtype = old.dtype, shape = old.shape, strides = old.strides }
  conv.args[2] = constant("_weight", shape, values)
  conv.args[3] = constant("_bias", { channels }, shift)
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
