-- Exporters spell out a layer norm, an RMS norm or a GELU where they were not asked to use the
-- operator. Each becomes that operator if the file's opset has it.

---How far, relatively, a stored number may be from the one that it stands for. The operators work
---in float32, so doubles are left as they are.
local TOLERANCE = { float32 = 5e-7, float16 = 1e-3 }

---@param value? Value
---@param op string
---@return Node?
local function made_by(value, op)
  local node = value and value.producer
  return node and node.op == op and node.is_known and node or nil
end

---@param value Value
---@param beside Value The other operand, whose rank it must not raise.
---@return number?
local function number(value, beside)
  local is_lone = value.numel == 1 and value.rank <= (beside.rank or 0)
  local numbers = is_lone and value:evaluate()
  return numbers and numbers[1] or nil
end

---@param node? Node One that commutes.
---@return Value? operand, number? number
local function with_number(node)
  for i = 1, node and 2 or 0 do
    local found = number(node.args[i], node.args[3 - i])
    if found then
      return node.args[3 - i], found
    end
  end
end

---@class Product
---@field coefficient number
---@field powers table<Value, integer>
---@field degree integer Their sum.

---Takes apart the products, quotients and powers whose results nothing else uses.
---@param value Value
---@param product? Product What it multiplies.
---@return Product
local function factorize(value, product)
  local is_root = not product
  product = product or { coefficient = 1, powers = {}, degree = 0 }
  local node = (is_root or value.use_count == 1) and value.producer
  local op = node and node.is_known and node.op
  local right = (op == "onnx.Div" or op == "onnx.Pow") and number(node.args[2], node.args[1])
  local power = 1
  if op == "onnx.Mul" then
    local operand, factor = with_number(node)
    product.coefficient = product.coefficient * (factor or 1)
    product = factor and product or factorize(node.args[2], product)
    return factorize(operand or node.args[1], product)
  elseif op == "onnx.Div" and right then
    product.coefficient = product.coefficient / right
    return factorize(node.args[1], product)
  elseif op == "onnx.Pow" and (right == 2 or right == 3) then
    value, power = node.args[1], right
  end
  product.powers[value] = (product.powers[value] or 0) + power
  product.degree = product.degree + power
  return product
end

---@param value Value
---@param coefficient number
---@param degree integer
---@return Value? base If the value is the coefficient times that power of it.
local function base_of(value, coefficient, degree)
  local product = factorize(value)
  local base, power = next(product.powers)
  local is_near = math.abs(product.coefficient / coefficient - 1) <= (TOLERANCE[value.dtype] or 0)
  return is_near and power == degree and product.degree == degree and base or nil
end

---@param value Value
---@param op string
---@return Node? user Its only one, which is in the same graph.
local function only_user(value, op)
  local user = value.use_count == 1 and value.users[1]
  return user and user.op == op and user.graph == value.graph and user or nil
end

---@param last Node
---@param op string
---@param args fun(): Args
local function replace(last, op, args)
  local graph = last.graph
  graph:rewrite(last, function()
    local old, name = last.result, last.result.name
    local new = graph:insert_before(last, op, args()).result
    old:replace_all_uses_with(new)
    graph:sweep(last)
    new.name = name
  end)
end

---@param node Node An Erf or a Tanh.
---@return Value? x If the node's operand is what a GELU makes of it.
local function gelu_input(node)
  if node.op == "onnx.Erf" then
    return base_of(node.args[1], math.sqrt(0.5), 1)
  end
  local sum = made_by(base_of(node.args[1], math.sqrt(2 / math.pi), 1), "onnx.Add")
  for i = 1, sum and 2 or 0 do
    if base_of(sum.args[i], 0.044715, 3) == sum.args[3 - i] then
      return sum.args[3 - i]
    end
  end
end

---@param node Node
local function fuse_gelu(node)
  local gate = only_user(node.result, "onnx.Add")
  local x = select(2, with_number(gate)) == 1 and gelu_input(node)
  local last = x and gate
  for _ = 1, 2 do
    last = last and (only_user(last.result, "onnx.Mul") or only_user(last.result, "onnx.Div"))
    local product = last and factorize(last.result)
    local is_pair = product and product.degree == 2 and product.powers[gate.result] == 1
    if is_pair and product.powers[x] == 1 and product.coefficient == 0.5 then
      return replace(last, "onnx.Gelu", function()
        return { x, approximate = node.op == "onnx.Tanh" and "tanh" or nil }
      end)
    end
  end
end

---@param value? Value
---@return Value? operand, integer? count If it is the mean over so many last dims, which stay.
local function mean_of(value)
  local node = made_by(value, "onnx.ReduceMean")
  local axes, rank = node and node.args.axes, node and node.args[1].rank
  axes = getmetatable(axes) == "value" and axes:evaluate() or axes
  if type(axes) ~= "table" or #axes == 0 or not rank or node.args.keepdims ~= 1 then
    return nil
  end
  local seen = {}
  for _, axis in ipairs(axes) do
    if rank == 0 or axis % rank < rank - #axes or seen[axis % rank] then
      return nil
    end
    seen[axis % rank] = true
  end
  return node.args[1], #axes
end

---@param root Node A Sqrt.
---@param x Value
---@return Node? quotient Of x by it.
local function division_by(root, x)
  local quotient = only_user(root.result, "onnx.Div")
  if quotient and quotient.args[1] == x then
    return quotient
  end
  local inverse = quotient and number(quotient.args[1], x) == 1 and quotient
    or only_user(root.result, "onnx.Reciprocal")
  local product = inverse and only_user(inverse.result, "onnx.Mul")
  return product and (product.args[1] == x or product.args[2] == x) and product or nil
end

---@param last Node
---@param op string
---@param sizes integer[]
---@return Node last, Value? operand The next node and its other operand, if that has these sizes.
local function take_next(last, op, sizes)
  local user = only_user(last.result, op)
  local other = user and user.args[user.args[1] == last.result and 2 or 1]
  local fits = other and other.rank == #sizes
  for dim = 1, fits and #sizes or 0 do
    fits = fits and other.shape[dim] == sizes[dim]
  end
  return fits and user or last, fits and other or nil
end

---@param root Node A Sqrt.
local function fuse_norm(root)
  local graph = root.graph
  local variance, epsilon = with_number(made_by(root.args[1], "onnx.Add"))
  local squares, count = mean_of(variance)
  local x = squares and base_of(squares, 1, 2)
  local last = x and division_by(root, x)
  if not last or root.args[1].use_count + variance.use_count + squares.use_count > 3 then
    return
  end
  local difference = made_by(x, "onnx.Sub")
  local source, centred = mean_of(difference and difference.args[2])
  local is_layer_norm = centred == count and source == difference.args[1]
  if not is_layer_norm and graph.opset < 23 then
    return
  end
  local sizes, ones = table.move(x.shape, x.rank - count + 1, x.rank, 1, {}), 1
  for dim = 1, count do
    -- The scale needs their sizes, and runtimes refuse to normalize nothing.
    if math.type(sizes[dim]) ~= "integer" or sizes[dim] == 0 then
      return
    end
    ones = ones * sizes[dim]
  end
  local scale, bias
  last, scale = take_next(last, "onnx.Mul", sizes)
  if is_layer_norm then
    last, bias = take_next(last, "onnx.Add", sizes)
  end
  replace(last, is_layer_norm and "onnx.LayerNormalization" or "onnx.RMSNormalization", function()
    local dtype = root.result.dtype
    local one = dtype == "float16" and "\0\x3c" or string.pack("<f", 1)
    local tensor = { name = "ones", dtype = dtype, shape = sizes, bytes = one:rep(ones) }
    scale = scale or graph:add_constant(tensor)
    return { is_layer_norm and source or x, scale, bias, axis = -count, epsilon = epsilon }
  end)
end

---@type Pass
return {
  name = "fuse-layers",
  summary = "Fuse a spelled-out layer norm, RMS norm or GELU, where the ONNX opset has it",
  cleanup = true,
  run = function(graph)
    if graph.dialect ~= "onnx" or graph.opset < 17 then
      return
    end
    for node in graph:find_nodes({ op = { "onnx.Sqrt", "onnx.Erf", "onnx.Tanh" } }) do
      if TOLERANCE[node.result.dtype] and node.op == "onnx.Sqrt" then
        fuse_norm(node)
      elseif TOLERANCE[node.result.dtype] and graph.opset >= 20 then
        fuse_gelu(node)
      end
    end
  end,
}
