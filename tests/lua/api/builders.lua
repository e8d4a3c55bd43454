--[=[
program as_aten aten
symbol n: 2..8
input x: f32[n, 3, 4]
output x
program as_edge edge
symbol n: 2..8
input x: f32[n, 3, 4]
output x
program as_onnx onnx opset 18
symbol n: 2..8
input x: f32[n, 3, 4]
output x
]=]
local RELU = { aten = "aten.relu.default", edge = "aten.relu.default", onnx = "onnx.Relu" }

return {
  run = function(graph)
    local x, at = graph.inputs[1], graph.output
    local permuted = graph:build_permute(at, x, { 2, 0, 1 })
    assert(permuted.type == "f32[4, n, 3]" and permuted.producer:as_permute() == x)
    assert(graph:build_reshape(at, x, { x.shape[1], 12 }).type == "f32[n, 12]")
    assert(graph:build_slice(at, x, -1, 1, 3).type == "f32[n, 3, 2]")
    assert(graph:build_pad(at, x, 1, 0, 1).type == "f32[n, 4, 4]")
    assert(graph:build_copy(at, x).producer:as_noop() == x and graph:build_restride(at, x, x) == x)
    assert(graph:build_fill(at, x, 1):has_same_shape(x))
    local shape = graph:build_shape(at, { 2, 3 })
    assert(dimscope.show(graph.dialect == "onnx" and shape:values() or shape) == "{2, 3}")
    local relu = graph:insert_before(at, RELU[graph.dialect], { x })
    assert(relu:is(RELU[graph.dialect]) and relu.op:match("%a+") == graph.dialect)
    if graph.dialect == "onnx" then
      dimscope.note("reached the end")
    end
  end,
}
