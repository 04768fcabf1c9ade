-- Slurm tells a job its GPUs through CUDA_VISIBLE_DEVICES. A script must not set its own.

local NAME = "CUDA_VISIBLE_DEVICES"

-- How sh, csh and Python set it.
local ASSIGNMENTS = { NAME .. "=", " " .. NAME .. " ", NAME .. '"]', NAME .. "']" }

-- Commands that pass a NAME=value on to the environment. `echo NAME=0` does not.
local SETTERS = {
  "export", "env", "declare", "typeset", "local", "readonly", "srun", "exec", "nohup", "time",
  "mpirun", "then", "else", "do", "{",
}
local PRINTERS = { "echo", "printf" }

-- What may come before the name: a container's prefix for it, or srun's option.
local PREFIXES = { "", "SINGULARITYENV_", "APPTAINERENV_", "--export=", "--export=ALL," }

local function is_fixed_setting(word)
  local prefix = word:match("^(.-)" .. NAME .. "=[\"']?%d[%d, ]*[\"']?$")
  return prefix and conduct.listed(prefix, PREFIXES)
end

local function sets_fixed_indexes(command)
  local may_set = false
  for _, word in ipairs(command.words) do
    if is_fixed_setting(word) then return true end
    may_set = may_set or conduct.listed(word, SETTERS)
    local is_assignment = word:find("^[%w_]+=")
    if conduct.listed(word, PRINTERS) or not (may_set or is_assignment) then break end
  end
  return command.text:find("^setenv%s+" .. NAME .. "%s+[\"']?%d")
    or command.text:find("^os%.environ%[." .. NAME .. ".%]%s*=%s*[\"']%d")
end

---@type conduct.Policy
return {
  summary = "Scripts leave CUDA_VISIBLE_DEVICES as Slurm sets it",
  why = "A fixed index may be someone else's GPU.",
  pure = true,

  check = function(job, ctx)
    if ctx.event ~= "submit" or (job.component or 0) > 0 then return end -- once for each script
    for _, command in ipairs(ctx.commands(table.unpack(ASSIGNMENTS))) do
      if sets_fixed_indexes(command) then
        return ctx.warn("Line {line} chooses GPUs by fixed index: `{text}`.",
          "remove the setting; Slurm has already chosen the job's GPUs", command)
      end
    end
  end,
}
