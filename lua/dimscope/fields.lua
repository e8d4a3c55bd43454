-- Checks the tables by which scripts describe passes, rules, commands and replacements.
local fields = {}

---@generic K
---@param items table<K, any>
---@return K[]
function fields.sorted_keys(items)
  local keys = {}
  for key in pairs(items) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    return tostring(a) < tostring(b)
  end)
  return keys
end

---@param what string "a pass"
---@param given any
---@param types table<string, string> Each field's Lua types, such as "string|nil".
function fields.check(what, given, types)
  if type(given) ~= "table" then
    error(("%s is described by a table, not %s"):format(what, type(given)))
  end
  local names = fields.sorted_keys(types)
  for _, key in ipairs(fields.sorted_keys(given)) do
    if not types[key] then
      error(("%s has no field '%s' (%s)"):format(what, key, table.concat(names, ", ")))
    end
  end
  for _, name in ipairs(names) do
    if not types[name]:find(type(given[name]), 1, true) then
      local wanted = types[name]:gsub("|nil", ""):gsub("|", " or ")
      error(("%s needs '%s' to be a %s, not %s"):format(what, name, wanted, type(given[name])))
    end
  end
end

---@param name any
function fields.check_name(name)
  if type(name) ~= "string" or not name:find("^[%w_][%w_-]*$") then
    error(("the name '%s' may hold only letters, digits, - and _"):format(name))
  end
end

return fields
