-- The global `dimscope`: see dimscope-lua(3). dimscope.core, which is written in C, is private.
local core = require("dimscope.core")
local loader = require("dimscope.loader")
local commands = require("dimscope.commands")
local show = require("dimscope.show")
require("dimscope.terminal")

---@class dimscope
dimscope = {
  ---None as an item of a list, where nil would leave a gap.
  ---@type lightuserdata
  none = core.none(),
  ---A symbolic size from its text, such as "2*s0 + 1".
  ---@type fun(expression: string): Size
  size = core.size,
  ---@type fun(a: Size, b: Size): Size
  min = core.min,
  ---@type fun(a: Size, b: Size): Size
  max = core.max,
  ---Undoes the rewrite that is under way, and leaves the reason as a note.
  ---@type fun(reason: string)
  decline = core.decline,
  ---Runs a command line once the current command, or init.lua, has ended.
  ---@type fun(line: string)
  run = core.run,
  ---The selected node, in a command.
  ---@type fun(): Node?
  selected = core.selected,
  show = show,
  register = loader.register,
  command = commands.add,
  bind = commands.bind,
  eval = commands.eval,
}

---Tells the user something, above all what a pass left alone and why.
---@param text string A format for string.format, if more arguments follow.
---@param ... any
function dimscope.note(text, ...)
  text = select("#", ...) > 0 and text:format(...) or show(text)
  if not core.note(text) then
    print(text)
  end
end

---@class Graph
local Graph = core.graph_methods()

---The same as dimscope.note.
---@param text string
---@param ... any
function Graph.note(_, text, ...)
  dimscope.note(text, ...)
end

---Runs another pass on the whole model, as part of this step.
---@param spec string Its name, perhaps with options as they are typed.
---@param options? table<string, string|number|boolean>
---@return PassResult
function Graph.run_pass(_, spec, options)
  local words = {}
  for name, value in pairs(options or {}) do
    words[#words + 1] = commands.quote(name .. "=" .. tostring(value))
  end
  table.sort(words)
  local result = core.run_pass(spec .. " " .. table.concat(words, " "))
  for _, note in ipairs(result.notes) do
    dimscope.note(note)
  end
  return result
end

---@param value Value
function Graph:add_output(value)
  local outputs = self.outputs
  outputs[#outputs + 1] = assert(value, "add_output needs a value")
  self:set_outputs(outputs)
end

---@param value Value
function Graph:remove_output(value)
  local outputs, kept = self.outputs, {}
  for _, output in ipairs(outputs) do
    if output ~= value then
      kept[#kept + 1] = output
    end
  end
  assert(#kept < #outputs, ("'%s' is not an output"):format(value))
  self:set_outputs(kept)
end

---Iterates over the matches of a pattern, and changes nothing.
---@param pattern string|string[]
---@return fun(): Captures?, Node?
function Graph:matches(pattern)
  return require("dimscope.pattern").matches(self, pattern)
end

---Replaces each match of a pattern, as a rewrite of its own.
---@param rule Replacement
---@return integer count
function Graph:replace(rule)
  local count = require("dimscope.pattern").replace(self, rule)
  return count
end

return dimscope
