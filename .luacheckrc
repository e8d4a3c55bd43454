std = "lua54"
max_line_length = 100
read_globals = { "dimscope" }
exclude_files = { "_*/**" }

files["lua/dimscope/init.lua"] = { globals = { "dimscope" } }
-- Declarations for editors have no bodies.
files["lua/meta"] = { unused = false, unused_args = false }
