-- The command `:lua`, and the commands and keys that scripts add.
local core = require("dimscope.core")
local fields = require("dimscope.fields")

local commands = { added = 0 }

---@param word string
---@return string quoted As one word of a command line.
function commands.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

---Adds a command, which runs as one undoable step.
---@param command Command
function commands.add(command)
  fields.check("a command", command, {
    name = "string",
    summary = "string|nil",
    usage = "string|nil",
    complete = "string|nil",
    run = "function",
  })
  fields.check_name(command.name)
  commands.added = commands.added + 1
  -- A recipe records the selection only for a step that can have used it.
  local signature = debug.getinfo(command.run, "u")
  local takes_node = signature.nparams >= 2 or signature.isvararg
  core.register_command({
    name = command.name,
    summary = command.summary or "",
    usage = command.usage or "",
    complete = command.complete,
  }, function(_, words)
    command.run(core.graph(), takes_node and core.selected() or nil, words)
  end)
end

---Binds a key in one view, or in "any".
---@param view string
---@param key string One character, or a name such as "<Enter>" or "<C-r>".
---@param action? string|fun(graph: Graph, node: Node) A command line; nil unbinds the key.
---@param summary? string What the help says of a function.
function commands.bind(view, key, action, summary)
  commands.added = commands.added + 1
  if type(action) == "function" then
    -- Commands ignore letter case, and keys do not.
    local name = ("key-%s-%s"):format(view, (key:gsub("[^%l]", string.byte)))
    commands.add({ name = name, summary = summary or "Run a Lua function", run = action })
    action = name
  end
  core.bind(view, key, action)
end

-- The globals of `:lua`, which last from one line to the next.
local console = setmetatable({}, {
  __index = function(_, name)
    if name == "graph" then
      return core.graph()
    elseif name == "node" then
      return core.selected()
    end
    return _G[name]
  end,
})

---@param ... any
local function print_results(...)
  local results = table.pack(...)
  for i = 1, results.n do
    local class = getmetatable(results[i])
    if class == "node" and results[i].live then
      results[i] = results[i].text
    elseif class == "value" and results[i].live then
      results[i] = results[i].name .. ": " .. results[i].type
    end
  end
  if results.n > 0 then
    print(table.unpack(results, 1, results.n))
  end
end

---Runs code as `:lua` does, and prints what it returns.
---@param code string An expression or statements.
function commands.eval(code)
  local chunk, problem = load("return " .. code, "=:lua", "t", console)
  if not chunk then
    chunk, problem = load(code, "=:lua", "t", console)
  end
  rawset(console, "graph", nil)
  rawset(console, "node", nil)
  print_results((chunk or error(problem, 0))())
end

core.register_command({
  name = "lua",
  usage = "CODE",
  summary = "Run Lua as one step, with graph and the selected node at hand",
  raw = true,
}, function(code)
  assert(code:find("%S"), "give some code, such as :lua node.result.shape")
  commands.eval(code)
  -- A recipe has one line for each command.
  if code:find("\n") then
    return ("dimscope.eval(%q)"):format(code):gsub("\\\n", "\\n")
  end
end)

return commands
