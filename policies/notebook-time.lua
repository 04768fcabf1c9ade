-- A notebook or a shell holds its GPU while its owner is away, so it gets less time.

local runs = require("runs")

---@type runs.Programs
local NOTEBOOKS = {
  -- Each is a program, or a program and its next word. `jupyter nbconvert` is an ordinary run.
  names = {
    "jupyter lab", "jupyter notebook", "jupyter server", "jupyter nbclassic", "jupyter console",
    "jupyter-lab", "jupyter-notebook", "jupyter-server", "jupyter-nbclassic", "jupyter-labhub",
    "jupyterhub-singleuser", "batchspawner-singleuser", "-m jupyterlab", "-m jupyter_server",
    "-m notebook", "marimo edit", "code-server", "rserver",
  },
  -- Only commands with one of these in them are read, so each of the above must have one.
  clues = { "jupyter", "notebook", "marimo", "server", "batchspawner" },
  -- With one of these after it, a notebook's program does a chore and ends: `jupyter lab build`.
  chores = { "list", "stop", "build", "clean", "--version", "--help", "--generate-config" },
}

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
    local notebook = runs.one_of(ctx, NOTEBOOKS)
    if notebook or runs.a_shell(job) then
      ctx.reject(notebook and "This GPU notebook asks for {time:time}. The most is {max_time}."
        or "This interactive GPU shell asks for {time:time}. The most is {max_time}.",
        "use --time={max_time}", { time = time, degree = time })
    end
  end,
}
