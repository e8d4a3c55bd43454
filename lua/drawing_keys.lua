-- Default keys of the views that show pictures.

local pictures = {
  { "+", "widen" },
  { "-", "narrow" },
  { "J", "pan down" },
  { "K", "pan up" },
  { "H", "pan left" },
  { "L", "pan right" },
  { "W", "prompt dot " },
}

local drawing = {
  { "m", "overview" },
  { "a", "architecture" },
  { "z", "close-module" },
}

local changes = {
  { "]", "next-change" },
  { "[", "previous-change" },
  { "<Space>", "next-change" },
  { "t", "text-diff" },
  { "h", "move left" },
  { "l", "move right" },
}

---@param view string
---@param bindings string[][] each a key and its command
local function bind_all(view, bindings)
  for _, binding in ipairs(bindings) do
    dimscope.bind(view, binding[1], binding[2])
  end
end

bind_all("drawing", drawing)
bind_all("drawing", pictures)
for _, view in ipairs({ "change", "diff" }) do
  bind_all(view, changes)
  bind_all(view, pictures)
end
