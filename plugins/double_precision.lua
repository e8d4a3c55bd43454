---@type Rule
return {
  name = "double-precision",
  summary = "Where a graph starts to compute in float64, which many devices do badly",
  check = function(graph, report)
    for node in graph:find_nodes({ kind = "operator", where = "dtype=float64" }) do
      local result = node.result
      local starts = result and result.dtype == "float64"
      for _, operand in ipairs(starts and node.operands or {}) do
        starts = starts and (operand.dtype ~= "float64" or operand.producer.kind ~= "operator")
      end
      if starts then
        report({
          severity = "note",
          tensor = result,
          message = result.name .. " is float64, which many devices compute slowly or not at all",
          fix = "use float32 here, and export again",
        })
      end
    end
  end,
}
