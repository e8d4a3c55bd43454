-- Anything as text for people, with tables spelled out.
local MAX_DEPTH = 4

local show_at

---@param items table
---@param length integer The keys up to this have been shown as a list.
---@param depth integer
---@return string[]
local function show_fields(items, length, depth)
  local fields = {}
  for key, item in pairs(items) do
    if math.type(key) ~= "integer" or key < 1 or key > length then
      fields[#fields + 1] = tostring(key) .. " = " .. show_at(item, depth + 1)
    end
  end
  table.sort(fields)
  return fields
end

---@param thing any
---@param depth integer
---@return string
function show_at(thing, depth)
  local meta = getmetatable(thing)
  if type(thing) == "string" and depth > 0 then
    return '"' .. thing .. '"'
  elseif thing == dimscope.none then
    return "none"
  elseif meta ~= "args" and (type(thing) ~= "table" or (meta and meta.__tostring)) then
    return tostring(thing)
  elseif depth == MAX_DEPTH then
    return "{...}"
  end
  local parts = {}
  for i, item in ipairs(meta == "args" and {} or thing) do
    parts[i] = show_at(item, depth + 1)
  end
  local fields = show_fields(thing, #parts, depth)
  table.move(fields, 1, #fields, #parts + 1, parts)
  return "{" .. table.concat(parts, ", ") .. "}"
end

---@param thing any
---@return string
return function(thing)
  return show_at(thing, 0)
end
