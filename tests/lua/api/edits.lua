--[=[
buffer count: f32[] = 0
input x: f32[2, 3]
a = aten.relu.default(x)
b = aten.sum.dim_IntList(a, [0], keepdim=true)
c = aten.neg.default(x)
next = aten.add.Tensor(count, 1)
output count <- next, b, c
]=]
local show = dimscope.show

return {
  run = function(graph)
    local x, a, b, c = graph:value("x"), graph:node("a"), graph:node("b"), graph:node("c")
    b.args.dim = 1
    assert(show(b.args.dim) == "{1}" and b.result.type == "f32[2, 1]")
    b.args.keepdim, b.args.dtype = nil, "float64"
    assert(b.result.type == "f64[2]" and b.args.dtype == "float64")
    c.op = "aten.abs.default"
    c:set_call("aten.add.Tensor", { x, x, alpha = 2 })
    c:replace_input_with(x, a)
    c.name = "sum_of_a"
    assert(c.text == "sum_of_a: f32[2, 3] = aten.add.Tensor(a, a, alpha=2)")
    c.args = { self = a, other = 1.5 }
    assert(c.args.alpha == 1 and graph:insert_after(c, "aten.sub.Tensor", c.args).args[2] == 1.5)

    local t = graph:insert_after(a, "aten.t.default", { a }, { name = "flipped" })
    a.result:replace_all_uses_with(t.result)
    assert(t.args.self == a.result and t.name == "flipped" and b.result.type == "f64[3]")
    graph:move_before(c, b)
    assert(c.next == b)

    local mask = graph:add_input("mask", { dtype = "bool", shape = { 2, 3 } })
    local custom = graph:insert_after(x.producer, "my.op", { x, mask, k = 2 }, { type = x })
    assert(custom.text == "op: f32[2, 3] = my.op(x, mask, k=2)")
    local pair = graph:insert_after(custom, "my.pair", custom.args, { types = { "i8[4]", "int" } })
    pair.results[1].type = "i8[5]"
    assert(pair.results[1].shape[1] == 5)
    graph:erase(pair)
    assert(not pair.live and tostring(pair):find("erased"))

    graph:add_output(custom.result)
    graph:remove_output(b.result)
    assert(graph.output.text == "output count <- next, sum_of_a, op")
    assert(graph:sweep(b) and not graph:sweep(c))
    local result = graph:run_pass("dce")
    assert(result.changed and result.removed == 1)

    local stood = graph:rewrite(c, function(node)
      node.name = "never"
      dimscope.decline("just because")
    end)
    assert(not stood and c.name == "sum_of_a")
    dimscope.note("reached the end")
  end,
}
