-- srun and salloc are for trying things out. Long or large work is a batch job.

---@type conduct.Policy
return {
  summary = "An interactive job has at most {max_time} and {max_cpus} CPUs",
  why = "It holds what it asked for while you are away.",
  waivable = true,
  settings = { max_time = conduct.duration("8h"), max_cpus = 16 },

  check = function(job, ctx)
    if not job.interactive then return end
    local time = job.time_limit or 0 -- require-limits speaks to a job that has none
    local cpus = math.max(job.cpus or 1, (job.cpus_per_node or 1) * job.least_nodes,
      (job.cpus_per_gpu or 0) * job.gpus_asked)

    if time > ctx.settings.max_time then
      ctx.reject("This interactive job asks for {time:time}. The most is {max_time}.",
        "use --time={max_time}, or submit it with sbatch",
        { time = time, degree = time, code = "time" })
    end
    if job.whole_nodes and job.role ~= "benchmark" then
      ctx.reject("This interactive job would take whole nodes.",
        "drop --exclusive and use a partition that shares its nodes, or submit it with sbatch",
        { code = "cpus" })
    elseif cpus > ctx.settings.max_cpus then
      ctx.reject("This interactive job asks for {cpus} CPUs. The most is {max_cpus}.",
        "ask for fewer, or submit it with sbatch", { cpus = cpus, degree = cpus, code = "cpus" })
    end
  end,
}
