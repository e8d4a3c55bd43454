---@param bytes integer
---@return string
local function readable(bytes)
  local size, units, unit = bytes, { "B", "KiB", "MiB", "GiB", "TiB" }, 1
  while size >= 1024 and unit < #units do
    size, unit = size / 1024, unit + 1
  end
  return (unit == 1 and "%d %s" or "%.1f %s"):format(size, units[unit])
end

---Keeps `largest` sorted and at most `count` long; of equals, the earlier stays ahead.
---@param largest {value: Value, bytes: integer}[]
---@param count integer
---@param value Value
---@param bytes integer
local function consider(largest, count, value, bytes)
  local place = #largest + 1
  while place > 1 and largest[place - 1].bytes < bytes do
    place = place - 1
  end
  if place <= count then
    table.insert(largest, place, { value = value, bytes = bytes })
    largest[count + 1] = nil
  end
end

---@type Pass
return {
  name = "largest-activations",
  summary = "Report the results that take the most memory, and change nothing",
  options = { count = { default = 10, help = "how many to list" } },
  visit = "once",
  run = function(first, options)
    local largest, unknown, graphs = {}, 0, first.model.graphs
    for _, graph in ipairs(graphs) do
      for node in graph:find_nodes({ kind = "operator" }) do
        for _, value in ipairs(node.results) do
          local bytes = value.bytes
          if bytes and not value.base then -- a view has no memory of its own
            consider(largest, options.count, value, bytes)
          elseif not bytes and (value.is_tensor or value.type == "?") then
            unknown = unknown + 1
          end
        end
      end
    end
    for _, entry in ipairs(largest) do
      local value = entry.value
      dimscope.note(
        "%s  %s%s  %s  %s%s",
        readable(entry.bytes),
        #graphs > 1 and value.graph.path .. "/" or "",
        value.name,
        value.type,
        value.producer.op,
        value.is_dynamic and "  (at the example sizes)" or ""
      )
    end
    if unknown > 0 then
      dimscope.note("results of unknown size, which are left out: %d", unknown)
    end
  end,
}
