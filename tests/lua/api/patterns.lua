--[=[
input x: f32[2, 3]
input y: f32[2, 3]
plain = aten.add.Tensor(x, y)
scaled = aten.add.Tensor(x, y, alpha=2)
double = aten.add.Tensor(x, x)
low = aten.clamp.default(plain, 0)
joined = aten.cat.default([low, y], 1)
once = aten.neg.default(scaled)
twice = aten.neg.default(once)
last = aten.relu.default(twice)
output double, joined, last
]=]
local function roots(graph, pattern)
  local found = {}
  for _, root in graph:matches(pattern) do
    found[#found + 1] = root.name
  end
  return table.concat(found, " ")
end

return {
  run = function(graph)
    assert(roots(graph, "add(a, b)") == "plain double" and roots(graph, "add(a, a)") == "double")
    assert(roots(graph, "aten.add.Tensor(_, _, ...)") == "plain scaled double")
    assert(roots(graph, "add{a, b, alpha = 2}") == "scaled")
    assert(roots(graph, "clamp(add(a, b), 0, none)") == "low" and roots(graph, "clamp(a, 1)") == "")
    assert(roots(graph, "cat({clamp(_, ...), b}, 1)") == "joined")
    assert(roots(graph, "cat({a}, 1)") == "")
    local captures = graph:matches("neg(add{a, b, alpha = k}:as('sum'))")()
    assert(captures.k == 2 and captures.b.name == "y" and captures.sum.name == "scaled")

    assert(graph:replace({ match = "neg(neg(a))", with = "a" }) == 1)
    assert(graph:node("last").args.self.name == "scaled" and not graph:node("once"))
    assert(graph:replace({ match = "relu(a)", with = "aten.sum.default(a)" }) == 0)
    assert(graph:replace({ match = "add(a, a)", with = "a" }) == 0, "an output may not be an input")
    assert(graph:replace({ match = "add(a, a)", with = "aten.mul.Tensor(a, 2)" }) == 1)
    assert(graph.outputs[1].producer.op == "aten.mul.Tensor")
    dimscope.note("reached the end")
  end,
}
