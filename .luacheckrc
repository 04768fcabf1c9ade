std = "lua54"
max_line_length = 100
read_globals = { "conduct" }

-- A policy may name both of its arguments, job and ctx, and use only one.
unused_args = false

-- Definition files declare the API for editors. They define globals and use nothing.
files["**/*.def.lua"] = {
  globals = { "conduct", "require" }, unused = false, max_line_length = false,
}
