-- A notebook or a shell holds its GPU while its owner is away, so it gets less time.

local SHELLS = { "bash", "sh", "zsh", "csh", "tcsh", "ksh", "dash", "fish" }

-- Each is a program, or a program and its next word. `jupyter nbconvert` is an ordinary batch run.
local NOTEBOOKS = {
  "jupyter lab", "jupyter notebook", "jupyter server", "jupyter nbclassic", "jupyter console",
  "jupyter-lab", "jupyter-notebook", "jupyter-server", "jupyter-nbclassic", "jupyter-labhub",
  "jupyterhub-singleuser", "batchspawner-singleuser", "-m jupyterlab", "-m jupyter_server",
  "-m notebook", "marimo edit", "code-server", "rserver",
}

-- Only commands with one of these in them are read, so each of the above must have one.
local CLUES = { "jupyter", "notebook", "marimo", "server", "batchspawner" }

-- With one of these after it, a notebook's program does a chore and ends: `jupyter lab build`.
local CHORES = { "list", "stop", "build", "clean", "--version", "--help", "--generate-config" }

-- Programs that run a command which follows them. So does any with `run`, as in `conda run`.
local LAUNCHERS = {
  "srun", "mpirun", "exec", "env", "nohup", "time", "timeout", "nice", "stdbuf", "setsid", "eval",
  "then", "else", "do", "if", "while", "{", "apptainer", "singularity", "podman", "docker", "uvx",
  "python", table.unpack(SHELLS),
}

-- After one of these or a Python script come only arguments: `python -m pip show jupyter-server`.
local NON_LAUNCHERS = { "echo", "pip", "install", "which", "command" }

-- How much of one command is read, so that no job can use up the rule's budget.
local MOST_WORDS, MOST_BYTES = 40, 300

-- The words without their quotes and folders. A ";" parts the commands within `bash -c "a && b"`.
local function words_of(command)
  local words = {}
  for word in command.text:gsub("[;&|]+", " ; "):gmatch("[^%s\"'\\]+") do
    if #words > 0 or not word:find("=", 1, true) then -- not a variable that is set for it
      table.insert(words, word:match("^.*/(.*)") or word)
    end
    if #words == MOST_WORDS then break end
  end
  return words
end

local function is_notebook_at(words, at)
  local word, second, third = words[at], words[at + 1] or "", words[at + 2] or ""
  if conduct.listed(word, NOTEBOOKS) then return not conduct.listed(second, CHORES) end
  return conduct.listed(word .. " " .. second, NOTEBOOKS) and not conduct.listed(third, CHORES)
end

local function starts_notebook(words)
  if #words == 0 then return false end
  local program = words[1]:gsub("^python[%d.]+$", "python")
  if not conduct.listed(program, LAUNCHERS) and words[2] ~= "run" then
    return is_notebook_at(words, 1)
  end

  local in_arguments = false
  for at, word in ipairs(words) do
    if word == ";" then
      in_arguments = false
    elseif word:sub(-3) == ".py" or conduct.listed(word, NON_LAUNCHERS) then
      in_arguments = true
    elseif not in_arguments and is_notebook_at(words, at) then
      return true
    end
  end
  return false
end

local function is_notebook(ctx)
  for _, command in ipairs(ctx.commands(table.unpack(CLUES))) do
    if starts_notebook(words_of(command)) then return true end
  end
  return false
end

-- salloc with no command, anything with --pty, or a shell that is given nothing to run.
local function is_shell(job)
  if job.batch then return false end
  local command = job.command
  if not command then return true end
  local options = (job.command_line or ""):sub(1, -#command - 1)
  if options:find(" --pty ", 1, true) then return true end
  local program, arguments = command:sub(1, MOST_BYTES):match("^(%S*)(.*)")
  local name = program:match("^.*/(.*)") or program
  return conduct.listed(name, SHELLS) and not arguments:find(" [^-]")
end

---@type conduct.Policy
return {
  summary = "A GPU notebook or interactive GPU shell runs for at most {max_time}",
  why = "It holds its GPU while you are away.",
  code = "time",
  waivable = true,
  settings = { max_time = conduct.duration("8h") },
  pure = true,

  check = function(job, ctx)
    local time = job.time_limit or 0
    if time <= ctx.settings.max_time or job.gpus == 0 then return end
    local notebook = is_notebook(ctx)
    if notebook or is_shell(job) then
      ctx.reject(notebook and "This GPU notebook asks for {time:time}. The most is {max_time}."
        or "This interactive GPU shell asks for {time:time}. The most is {max_time}.",
        "use --time={max_time}", { time = time, degree = time })
    end
  end,
}
