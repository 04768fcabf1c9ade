-- Tells what a job runs, from its script or its command line.

---@class runs.Programs
---@field names string[] Each is a program, or a program and its next word.
---@field clues string[] Up to 8. Only commands with one in them are read, so each name needs one.
---@field chores string[] With one of these words after it, a program does not count.

local runs = {}

local SHELLS = { "bash", "sh", "zsh", "csh", "tcsh", "ksh", "dash", "fish" }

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

local function is_program_at(programs, words, at)
  local word, second, third = words[at], words[at + 1] or "", words[at + 2] or ""
  local names, chores = programs.names, programs.chores
  if conduct.listed(word, names) then return not conduct.listed(second, chores) end
  return conduct.listed(word .. " " .. second, names) and not conduct.listed(third, chores)
end

local function starts_program(programs, words)
  if #words == 0 then return false end
  local program = words[1]:gsub("^python[%d.]+$", "python")
  if not conduct.listed(program, LAUNCHERS) and words[2] ~= "run" then
    return is_program_at(programs, words, 1)
  end

  local in_arguments = false
  for at, word in ipairs(words) do
    if word == ";" then
      in_arguments = false
    elseif word:sub(-3) == ".py" or conduct.listed(word, NON_LAUNCHERS) then
      in_arguments = true
    elseif not in_arguments and is_program_at(programs, words, at) then
      return true
    end
  end
  return false
end

---Whether the script, or the command of srun or salloc, starts one of the programs.
---@param ctx conduct.Context
---@param programs runs.Programs
---@return boolean
function runs.one_of(ctx, programs)
  for _, command in ipairs(ctx.commands(table.unpack(programs.clues))) do
    if starts_program(programs, words_of(command)) then return true end
  end
  return false
end

---salloc with no command, anything with --pty, or a shell that is given nothing to run.
---@param job conduct.Job
---@return boolean?
function runs.a_shell(job)
  if job.batch then return false end
  local command = job.command
  if not command then return true end
  local options = (job.command_line or ""):sub(1, -#command - 1)
  if options:find(" --pty ", 1, true) then return true end
  local program, arguments = command:sub(1, MOST_BYTES):match("^(%S*)(.*)")
  local name = program:match("^.*/(.*)") or program
  return conduct.listed(name, SHELLS) and not arguments:find(" [^-]")
end

return runs
