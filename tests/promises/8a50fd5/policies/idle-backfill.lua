-- Background work on idle machines. It is outside the GPU limit because Slurm takes its nodes
-- back the moment that anyone else wants them, so each of its partitions must be preemptible.

local function is_only_in(job, listed)
  local partitions = job.partitions
  for _, name in ipairs(partitions) do
    if not conduct.listed(name, listed) then return false end
  end
  return #partitions > 0
end

---@type conduct.Policy
return {
  summary = "Jobs in {partitions} may use any idle GPU, and yield at once to other jobs",
  why = "Background work can be stopped at any moment.",
  order = 65,
  settings = { partitions = { "idle" } },
  pure = true,

  rewrite = function(job, ctx)
    if job.role or not is_only_in(job, ctx.settings.partitions) then return end
    if job.component then return end -- a heterogeneous job yields only if all its components do
    for _, name in ipairs(job.partitions) do
      local partition = ctx.partitions[name]
      if not (partition and partition.preemptible) then return end
    end
    job.role = "idle" -- which gpu-limit passes over
  end,

  check = function(job, ctx)
    if job.role == "benchmark" and is_only_in(job, ctx.settings.partitions) then
      ctx.reject("A benchmark cannot run in {partitions}.", "choose another --partition",
        { code = "partition" })
    end
  end,
}
