-- Keeps the standard library away from the terminal and from the life of the process.
-- This guards against mistakes. It is no sandbox.
-- luacheck: globals print warn xpcall loadfile dofile setmetatable debug io os
local core = require("dimscope.core")
local show = require("dimscope.show")

---@param ... any
function print(...)
  local parts = table.pack(...)
  for i = 1, parts.n do
    parts[i] = show(parts[i])
  end
  core.emit(table.concat(parts, "  ") .. "\n")
end

warn = print

---@generic T
---@param self T
---@return T
local function do_nothing(self)
  return self
end

local console = { flush = do_nothing, close = do_nothing, setvbuf = do_nothing }

---@param ... string|number
function console:write(...)
  for i = 1, select("#", ...) do
    core.emit((select(i, ...)))
  end
  return self
end

local open, popen, output = io.open, io.popen, console
io.stdout, io.stderr = console, console
io.stdin = io.input("/dev/null")

local terminal_paths = { ["/dev/stdout"] = true, ["/dev/stderr"] = true, ["/dev/tty"] = true }

---@param path string
---@param mode? string
function io.open(path, mode)
  if terminal_paths[path] then
    return console
  end
  return open(path == "/dev/stdin" and "/dev/null" or path, mode)
end

---@param file? string|file*
function io.output(file)
  output = type(file) == "string" and assert(io.open(file, "w")) or file or output
  return output
end

---@param ... string|number
function io.write(...)
  return output:write(...)
end

function io.flush()
  return output:flush()
end

---@param file? file*
function io.close(file)
  if not file then
    file, output = output, console
  end
  return file:close()
end

---@param command string
---@param mode? string
function io.popen(command, mode)
  local unused = mode == "w" and ">/dev/null" or "</dev/null"
  return popen("exec " .. unused .. " 2>/dev/null\n" .. command, mode)
end

---@param command? string
function os.execute(command)
  if not command then
    return true
  end
  local pipe = assert(popen("exec </dev/null 2>&1\n" .. command))
  core.emit(pipe:read("a"))
  return pipe:close()
end

function os.exit()
  error("os.exit cannot end dimscope: return from the script, or raise an error")
end

os.setlocale = nil
debug = { traceback = debug.traceback, getinfo = debug.getinfo }
package.loaded.debug = debug

-- Without a path these two read standard input.
for _, name in ipairs({ "loadfile", "dofile" }) do
  local read = _G[name]
  _G[name] = function(path, ...)
    return read(assert(path, name .. " needs a path"), ...)
  end
end

-- Ctrl-C cannot reach a message handler that it has called itself, nor a finalizer.
local protected_call, set_metatable = xpcall, setmetatable

---@param body function
---@param handler function
---@param ... any
function xpcall(body, handler, ...)
  return protected_call(body, function(problem)
    return core.is_interrupted() and problem or handler(problem)
  end, ...)
end

---@param object table
---@param meta? table
function setmetatable(object, meta)
  if type(meta) == "table" and rawget(meta, "__gc") then
    error("scripts cannot have __gc finalizers; use __close")
  end
  return set_metatable(object, meta)
end
