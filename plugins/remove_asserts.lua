local ASSERTS = {
  "_assert_async",
  "_assert_scalar",
  "_assert_tensor_metadata",
  "sym_constrain_range",
  "sym_constrain_range_for_size",
}

---@type Pass
return {
  name = "remove-asserts",
  summary = "Remove the checks that export leaves in a graph, and what only they need",
  run = function(graph)
    for node in graph:find_nodes({ op = ASSERTS }) do
      graph:rewrite(node, function()
        if node.has_users then
          dimscope.decline("its result is used")
        end
        local operands = node.operands
        graph:erase(node)
        for _, operand in ipairs(operands) do
          if operand.live then
            operand.graph:sweep(operand.producer)
          end
        end
      end)
    end
  end,
}
