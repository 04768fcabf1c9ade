-- A notebook or a shell holds its GPU while its owner is away, so it gets less time.

local SHELLS = { "bash", "sh", "zsh", "csh", "tcsh", "ksh", "dash", "fish" }

-- Programs that run the command which follows them. `pip install jupyterlab` starts nothing.
local LAUNCHERS = {
  "srun", "exec", "env", "nohup", "time", "timeout", "nice", "stdbuf", "setsid", "command", "eval",
  "then", "else", "do", "if", "while", "{", "apptainer", "singularity", "podman", "docker", "uvx",
  "python", table.unpack(SHELLS),
}

-- Each is a program, or a program and its next word. `jupyter nbconvert` is an ordinary batch run.
local NOTEBOOKS = {
  "jupyter lab", "jupyter notebook", "jupyter server", "jupyter nbclassic", "jupyter console",
  "jupyter-lab", "jupyter-notebook", "jupyter-server", "jupyter-nbclassic", "jupyter-labhub",
  "jupyterhub-singleuser", "batchspawner-singleuser", "-m jupyterlab", "-m jupyter_server",
  "-m notebook", "marimo edit", "code-server", "rserver",
}

local function starts_notebook(command)
  local words = {}
  for word in command.text:gmatch("[^%s\"'\\]+") do
    if #words > 0 or not word:find("=", 1, true) then -- not a variable that is set for it
      words[#words + 1] = word:match("^.*/(.*)") or word
    end
    if #words == 40 then break end
  end
  local program = (words[1] or ""):gsub("^python[%d.]+$", "python")
  local launches = conduct.listed(program, LAUNCHERS) or words[2] == "run" -- conda run, uv run
  for i = 1, launches and #words or math.min(#words, 1) do
    if words[i] == "install" then return false end
    local with_next = words[i] .. " " .. (words[i + 1] or "")
    if conduct.listed({ words[i], with_next }, NOTEBOOKS) then return true end
  end
  return false
end

local function is_notebook(ctx)
  local commands = ctx.commands("jupyter", "notebook", "marimo", "server", "batchspawner")
  for _, command in ipairs(commands) do
    if starts_notebook(command) then return true end
  end
  return false
end

-- salloc with no command, anything with --pty, or a shell that is given nothing to run.
local function is_shell(job)
  if job.batch then return false end
  local command = job.command
  if not command or (job.command_line or ""):find(" --pty ", 1, true) then return true end
  local program, arguments = command:sub(1, 300):match("^(%S*)(.*)")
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
