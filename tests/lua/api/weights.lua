--[=[
constant t: f32[2, 3]{1, 4, offset=2} = [1, 2, 3, 4, 5, 6]
constant big: i64[1] = [9007199254740993]
constant flags: bool[2] = [true, false]
input x: f32[2, 3]
y = aten.add.Tensor(x, t)
rows = aten.sum.dim_IntList(t, dim=[1])
less = aten.sub.Tensor(rows, other=1, alpha=2)
output y
]=]
local show = dimscope.show

return {
  run = function(graph)
    local t, y = graph:value("t"), graph:node("y")
    assert(show(t:values()) == "{1.0, 2.0, 3.0, 4.0, 5.0, 6.0}")
    assert(show(t:values(5, 9)) == "{5.0, 6.0}" and t:at(1, 0) == 4 and t:at(0, -1) == 3)
    assert(t:pack() == string.pack("<ffffff", 1, 2, 3, 4, 5, 6))
    assert(not pcall(t.at, t, 2, 0) and not pcall(t.at, t, 0) and not pcall(t.values, t, 0))
    assert(graph:value("big"):at(0) == 9007199254740993)
    assert(show(graph:value("flags"):values()) == "{true, false}")

    local less = graph:value("less")
    assert(less.is_constant and show(less:evaluate()) == "{4.0, 13.0}")
    assert(not y.result.is_constant and select(2, y.result:evaluate()):find("y is not known"))
    assert(less:fold().is_weight and show(less:fold():values()) == "{4.0, 13.0}")
    local scaled = t:fold("scaled", { shape = { 2, 1 }, values = { 2, -1 } })
    assert(show(scaled:values()) == "{2.0, 4.0, 6.0, -4.0, -5.0, -6.0}")
    assert(not pcall(t.fold, t, "wide", { shape = { 2 }, values = { 2, -1 } }))

    local half = graph:add_constant({ dtype = "float16", shape = { 3 }, values = { 1, 0.5, -2 } })
    assert(half.is_weight and half.type == "f16[3]" and half:pack() == "\0\x3c\0\x38\0\xc0")
    local copy = graph:add_constant({ name = "t", shape = t.shape, bytes = t:pack() })
    assert(copy.name ~= "t" and copy.layout == "contiguous" and copy:at(1, 2) == 6)
    y.args.other = copy
    copy:set_tensor({ dtype = "float64", shape = { 3 }, values = { 7, 8, 9 } })
    assert(copy:at(2) == 9 and y.result.dtype == "float64")
    dimscope.note("reached the end")
  end,
}
