-- Turns script files into passes and rules. The program calls `config`, `plugin` and `pass_file`.
local core = require("dimscope.core")
local commands = require("dimscope.commands")
local fields = require("dimscope.fields")

local loader = {}

local TYPE_OF_DEFAULT = { boolean = "bool", integer = "int", float = "float", string = "string" }
local DEFAULTS_OF_TYPE = {
  bool = "boolean",
  int = "integer",
  float = "float integer",
  string = "string",
  path = "string",
}
local VISITS = { graphs = true, programs = true, once = true }

local current_file = "init.lua"
local registered = 0

---@param default string|number|boolean
---@return string
local function as_typed(default)
  local text = tostring(default)
  if math.type(default) == "float" and tonumber(text) ~= default then
    return ("%.17g"):format(default)
  end
  return text
end

---@param name string
---@param given PassOption|string|number|boolean
---@return table
local function read_option(name, given)
  fields.check_name(name)
  local what = ("the option '%s'"):format(name)
  local option = type(given) == "table" and given or { default = given }
  fields.check(what, option, {
    default = "string|number|boolean|nil",
    type = "string|nil",
    help = "string|nil",
    required = "boolean|nil",
  })
  local default_type = option.default and math.type(option.default) or type(option.default)
  local kind = option.type or TYPE_OF_DEFAULT[default_type]
  if not DEFAULTS_OF_TYPE[kind] then
    error(what .. " needs a default, or a type: bool, int, float, string or path")
  elseif option.default ~= nil and not DEFAULTS_OF_TYPE[kind]:find(default_type) then
    error(("%s has the type %s, which its default is not"):format(what, kind))
  end
  return {
    name = name,
    type = kind,
    default = option.default ~= nil and as_typed(option.default) or nil,
    help = option.help or "",
    required = option.required,
  }
end

---@param definition Pass|Rule
---@return table
local function identity(definition)
  local stem = current_file:match("([^/]*)$"):gsub("%.%w+$", ""):gsub("[^%w]", "-")
  local name = definition.name or stem
  fields.check_name(name)
  return { name = name, summary = definition.summary or "", file = current_file }
end

---@param pass Pass
---@return lightuserdata
local function new_pass(pass)
  fields.check("a pass", pass, {
    name = "string|nil",
    summary = "string|nil",
    options = "table|nil",
    visit = "string|nil",
    cleanup = "boolean|nil",
    run = "function",
  })
  local visit = pass.visit or "graphs"
  assert(VISITS[visit], "'visit' is graphs, programs or once")
  local options = {}
  for i, name in ipairs(fields.sorted_keys(pass.options or {})) do
    options[i] = read_option(name, pass.options[name])
  end
  return core.new_pass(identity(pass), visit, options, pass.run, pass.cleanup)
end

---Adds a pass or a rule, or a list of them, as if a plugin had returned it.
---@param definition Pass|Rule|(Pass|Rule)[]
function loader.register(definition)
  registered = registered + 1
  if type(definition) == "table" and definition[1] then
    for _, item in ipairs(definition) do
      loader.register(item)
    end
  elseif type(definition) == "table" and definition.check then
    local types = { name = "string|nil", summary = "string|nil", check = "function" }
    fields.check("a rule", definition, types)
    core.register_rule(identity(definition), definition.check)
  else
    core.register_pass(new_pass(definition))
  end
end

---@param path string
---@param globals table
---@return any
local function run_file(path, globals)
  local chunk, problem = loadfile(path, "t", globals)
  if not chunk then
    error((problem:gsub("^cannot (%a+) .*: ", "cannot %1 it: ")), 0)
  end
  current_file = path
  local result = chunk()
  return result
end

---@return table globals A plugin's own, so that two cannot disturb each other.
local function new_globals()
  return setmetatable({}, { __index = _G })
end

---@param path string
function loader.config(path)
  run_file(path, _G)
end

---@param path string
function loader.plugin(path)
  local before = registered + commands.added
  local definition = run_file(path, new_globals())
  if definition ~= nil then
    loader.register(definition)
  elseif registered + commands.added == before then
    error("it returns no pass or rule; end it with: return { name = ..., run = ... }")
  end
end

---@param path string
---@return lightuserdata
function loader.pass_file(path)
  local pass = run_file(path, new_globals())
  if type(pass) ~= "table" then
    error("it returns no pass; end it with: return { name = ..., run = ... }")
  elseif pass.check or pass[1] then
    error("it holds a rule, or several passes; load it with --plugin")
  end
  return new_pass(pass)
end

return loader
