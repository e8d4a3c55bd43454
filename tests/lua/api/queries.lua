--[=[
module net.fc: Linear
symbol s0: 2..8 example 4
guard "s0 != 3"
parameter w: f32[3] @target(fc.weight)
input x: f32[s0, 3, 2, 2]{channels_last}
input vague: f32[?, 3]{?}
p = aten.permute.default(x, [0, 2, 3, 1]) @module(net.fc) @source("m.py:3")
y = aten.add.Tensor(p, w)
top, where = aten.max.dim(y, 1)
n = aten.sym_size.int(x, 0)
flat = aten.view.default(y, [n, 12])
both = aten.cat.default([flat, flat], -1)
aten._assert_tensor_metadata.default(both)
r: f32[3] = my.loop(graph(body), w, kind=int8)
graph body {
  input a: f32[3]
  b = aten.relu.default(a)
  output b
}
output both, r
]=]
local show = dimscope.show

local function names(graph, filter)
  local found = {}
  for node in graph:find_nodes(filter) do
    found[#found + 1] = node.name
  end
  return table.concat(found, " ")
end

return {
  visit = "once",
  run = function(graph)
    assert(graph.name == "model" and graph.dialect == "aten" and not graph.parent)
    assert(graph.model.format == "text" and #graph.model.graphs == 2)
    assert(show({ graph.inputs, graph.weights, graph.outputs }) == "{{x, vague}, {w}, {both, r}}")
    assert(graph.guards[1] == "s0 != 3" and graph.nodes[#graph.nodes] == graph.output)
    assert(names(graph, { kind = "placeholder" }) == "w x vague")
    assert(names(graph, { op = { "add", "aten.view.default" } }) == "y flat")
    assert(names(graph, { module = "net.fc" }) == "p" and names(graph, { module = "no" }) == "")
    assert(names(graph, { where = "dtype=int64" }) == "top")
    assert(not pcall(names, graph, { where = "colour=red" }))
    assert(graph:node("absent") == nil and graph:schema("my.loop") == nil)
    assert(graph:schema("aten.add.Tensor")[3].default == 1)
    assert(show(graph:dead_nodes()) == "{top}")

    local x, p, y = graph:value("x"), graph:node("p"), graph:node("y")
    assert(x.kind == "input" and x.dtype == "float32" and x.type == "f32[s0, 3, 2, 2]")
    assert(show(x.shape) == "{s0, 3, 2, 2}" and show(x.strides) == "{12, 1, 6, 3}")
    assert(show(x.dim_order) == "{0, 2, 3, 1}" and x.layout == "channels_last")
    assert(x.rank == 4 and x.bytes == 192 and x.numel == 12 * x.shape[1] and x.is_dynamic)
    assert(show(x.users) == "{p, n}" and x.producer.kind == "placeholder" and x.is_empty == false)
    local vague = graph:value("vague")
    assert(vague.shape[1] == false and not vague.strides and not vague.layout and not vague.bytes)
    assert(graph:value("w").target == "fc.weight" and not graph:value("w").has_values)
    assert(graph:value("n").scalar == x.shape[1] and graph:value("n").shape == nil)

    assert(p.module == "net.fc" and p.module_class == "Linear" and p.source == "m.py:3")
    assert(p.next == y and y.previous == p and p:is_before(y) and not p:can_use(y.result))
    assert(y.args.self == p.result and y.args[2].name == "w" and y.args.alpha == 1)
    assert(show(y.args) == "{other = w, self = p}" and #graph:node("top").results == 2)
    assert(({ [y] = true })[graph:value("y").producer])

    assert(show({ p:as_permute() }) == "{x, {0, 2, 3, 1}}" and not y:as_permute())
    assert(show({ graph:node("both"):as_concat() }) == "{{flat, flat}, 1}")
    local moved, joined = p.axis_map, graph:node("both").axis_map
    assert(moved.operands[1].value == x and table.concat(moved.results[1], " ") == "0 2 3 1")
    assert(table.concat(joined.actions, " ") == "kept cut")
    assert(joined.in_any_order and not moved.in_any_order)
    assert(graph:node("r").axis_map == nil)
    assert(show({ graph:node("n"):as_size_query() }) == "{x, 0}")
    assert(graph:node("flat"):as_reshape() == y.result and y.is_elementwise and not y.has_effects)
    assert(p.result.base == x and p.result:may_share(x) and not y.result:may_share(x))

    local loop = graph:node("r")
    local body = loop.bodies[1]
    assert(not loop.is_known and loop.args[1] == body and loop.args.kind.dtype == "int8")
    assert(body.owner == loop and body.parent == graph and body.path == "model/body")
    dimscope.note("reached the end")
  end,
}
