-- The built-in pass replace-empty-with-full, written again for the tutorial.
---@type Pass
return {
  name = "lua-replace-empty-with-full",
  summary = "Replace each result that is always empty with a fill (the tutorial's pass)",
  cleanup = true,
  run = function(graph)
    for node in graph:find_nodes({ kind = "operator" }) do
      for _, value in ipairs(node.results) do
        if value.live and value.is_computed_empty then
          graph:rewrite(node, function()
            if node.has_effects or node.is_random then
              dimscope.decline("it is empty, but its operator may have effects")
            elseif value.storage_user then
              dimscope.decline("it is empty, but " .. value.storage_user .. " reaches its storage")
            end
            value:replace_all_uses_with(graph:build_fill(node, value, 0))
            graph:sweep(node)
          end, value)
        end
      end
    end
  end,
}
