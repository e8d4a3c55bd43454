--[=[
symbol s0: 2..8 example 4
symbol s1: 1..
input x: f32[s0, s1, 6]
output x
]=]
return {
  run = function(graph)
    local x = graph.inputs[1]
    local s0, s1 = x.shape[1], x.shape[2]
    assert(s0 + s0 == 2 * s0 and s0 * 4 // 2 == dimscope.size("2*s0") and s0 - s0 == 0)
    assert("n = " .. -s0 == "n = -s0" and s0 ^ 2 == s0 * s0 and 2 * s0 % 2 == 0)
    assert(dimscope.show({ graph:range(s0 * 2 + 1) }) == "{5, 17}")
    assert(select(2, graph:range(s1)) == nil and graph:example(s0 * 3) == 12)
    assert(graph:example(dimscope.min(s0, 3)) == 3 and graph:example(dimscope.max(s0, 3)) == 4)
    assert(s0 > 1 and s0 <= 8 and graph:decide(s0, ">", 8) == false)
    assert(graph:decide(s0, "<", s1) == nil and graph:decide("s0 != 1") == true)
    local _, problem = pcall(function()
      return s0 < s1
    end)
    assert(problem:find("depends on the inputs"))
    assert(not pcall(function()
      return s0 // 0
    end))

    local view = graph:insert_before(graph.output, "aten.view.default", { x, { s0 * s1, 6 } })
    assert(view.result.shape[1] == s0 * s1 and view.args.size[1].scalar == s0 * s1)
    graph:set_range(s1, 1, 16)
    assert(s1 <= 16 and #graph.symbols == 2)
    dimscope.note("reached the end")
  end,
}
