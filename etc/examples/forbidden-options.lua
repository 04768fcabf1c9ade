-- Options that this site does not take. To forbid another, add a row.
local OPTIONS = {
  { name = "--contiguous", is_used = function(job) return job.contiguous end },
  { name = "--switches", is_used = function(job) return job.switches end },
  {
    name = "--mail-type=ARRAY_TASKS", -- one mail for each task
    is_used = function(job) return conduct.listed("ARRAY_TASKS", job.mail_type) end,
  },
}

---@type conduct.Policy
return {
  summary = "Some of Slurm's options are not for use here",
  why = "It costs everyone else more than it gains you.",
  waivable = true,
  pure = true,

  check = function(_, ctx)
    for _, option in ipairs(OPTIONS) do
      if option.is_used(ctx.submitted) then -- what the owner asked for, not what a rule added
        ctx.reject("This job uses {option}.", "drop {option}", { option = option.name })
      end
    end
  end,
}
