-- The default keys. Help lists them in this order, and hints show the first key of a command.
-- init.lua can bind any of them again in the same way.

---@param view string
---@param bindings string[][] each a command line, then its keys
local function bind(view, bindings)
  for _, binding in ipairs(bindings) do
    for i = 2, #binding do
      dimscope.bind(view, binding[i], binding[1])
    end
  end
end

bind("any", {
  { "move down", "j", "<Down>" },
  { "move up", "k", "<Up>" },
  { "producer", "h" },
  { "user", "l" },
  { "search", "/" },
  { "draw", "v" },
  { "passes", "p" },
  { "undo", "u" },
  { "redo", "<C-r>" },
  { "prompt", ":" },
  { "close", "q" },
  { "help", "?", "<F1>" },
  { "open", "<Enter>" },

  { "origin", "o" },
  { "values", "w" },
  { "detail", "d" },
  { "findings", "F" },
  { "symbols", "S" },
  { "operators", "O" },
  { "contract", "I" },
  { "graphs", "T" },
  { "partitions", "B" },
  { "cost", "$" },
  { "memory", "M" },
  { "history", "U" },
  { "changes", "c" },
  { "pipeline", "P" },
  { "advance", "." },
  { "flagged", "!" },
  { "flagged next", ")" },
  { "flagged previous", "(" },
  { "measure", "#" },

  { "edit set-arg", "e" },
  { "edit set-op", "E" },
  { "edit rewire", "r" },
  { "edit rename", "R" },
  { "edit insert", "i" },
  { "edit bypass", "b" },
  { "edit delete", "x" },
  { "edit add-output", "A" },
  { "edit drop-output", "X" },
  { "edit set-dim", "=" },

  { "sibling next", "]" },
  { "sibling previous", "[" },
  { "back", "<C-o>", "<Backspace>" },
  { "forward", "<Tab>" },
  { "search-next", "n" },
  { "search-previous", "N" },
  { "cancel", "<Esc>" },
  { "move first", "g", "<Home>" },
  { "move last", "G", "<End>" },
  { "move page-down", "<PageDown>", "<C-f>" },
  { "move page-up", "<PageUp>", "<C-b>" },
  { "move half-down", "<C-d>" },
  { "move half-up", "<C-u>" },
  { "move left", "<Left>" },
  { "move right", "<Right>" },
  { "pane", "D" },
  { "redraw", "<C-l>" },
  { "reopen", "<F5>" },
})

bind("listing", {
  { "fold", "<Space>", "z" },
  { "fold-level -", "-" },
  { "fold-level +", "+" },
  { "prompt filter", "f" },
  { "fold-quantization", "Q" },
  { "sort", "s" },
  { "finding next", "}" },
  { "finding previous", "{" },
  { "fix", "a" },
  { "prompt dot", "W" },
})

bind("passes", { { "options", "e" }, { "step", "s" }, { "queue", "a", "<Space>" } })
bind("passes", { { "unpack", "o" } })
bind("pipeline", { { "step", "s" }, { "unqueue", "x", "<Del>" }, { "unpack", "o" } })
bind("cost", { { "cost sort", "s" }, { "cost group", "b" }, { "prompt profile", "r" } })
bind("history", { { "changes", "v" }, { "prompt recipe", "w" } })
bind("findings", { { "fix", "a" }, { "explain", "d" } })
bind("values", { { "prompt save-values .", "W" }, { "prompt load-values .", "r" } })
bind("pager", { { "move page-down", "<Space>" }, { "move page-up", "b" } })
bind("review", {
  { "accept", "y" },
  { "skip", "n" },
  { "accept-all", "a" },
  { "stop", "q", "<Esc>" },
})

require("drawing_keys")
