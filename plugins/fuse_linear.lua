-- Core ATen spells a linear layer as a product with a transposed weight. Backends that have a
-- kernel for the layer itself want it back.
---@type Pass
return {
  name = "fuse-linear",
  summary = "Fuse a matrix product with a transposed weight into a linear layer",
  cleanup = true,
  run = function(graph)
    if graph.dialect ~= "aten" then
      return graph:note("only ATen programs have a linear operator")
    end
    local function is_layer(captures)
      return captures.w.is_weight and captures.w.rank == 2
    end
    graph:replace({
      match = { "addmm(b, x, permute(w, {1, 0}))", "addmm(b, x, t(w))" },
      where = function(captures)
        return is_layer(captures) and captures.b.rank == 1
      end,
      with = "aten.linear.default(x, w, b)",
    })
    graph:replace({
      match = { "mm(x, permute(w, {1, 0}))", "mm(x, t(w))" },
      where = is_layer,
      with = "aten.linear.default(x, w)",
    })
  end,
}
