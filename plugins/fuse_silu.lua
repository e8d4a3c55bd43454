---@type Pass
return {
  name = "fuse-silu",
  summary = "Fuse x * sigmoid(x) into SiLU",
  cleanup = true,
  run = function(graph)
    graph:replace({
      match = {
        "mul(x, sigmoid(x))",
        "mul(sigmoid(x), x)",
        "Mul(x, Sigmoid(x))",
        "Mul(Sigmoid(x), x)",
      },
      -- The sigmoid of integers is a float, and SiLU takes none.
      where = function(captures, root)
        return captures.x.dtype == root.result.dtype
      end,
      with = function(captures, root)
        if graph.dialect == "aten" then
          return graph:insert_before(root, "aten.silu.default", { captures.x })
        elseif graph.dialect ~= "onnx" or not graph:schema("onnx.Swish") then
          dimscope.decline("this program's operator set has no SiLU")
        end
        return graph:insert_before(root, "onnx.Swish", { captures.x })
      end,
    })
  end,
}
