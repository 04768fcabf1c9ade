-- Every job says how long it may run and how much memory it may use.

---@param job conduct.Job
local function memory_of(job)
  return math.max(job.mem_per_node or 0, job.mem_per_cpu or 0, job.mem_per_gpu or 0)
end

-- Slurm takes only one of the three forms, so a fix keeps to the job's own.
local function memory_example(job)
  if job.mem_per_cpu then return "--mem-per-cpu=1G" end
  if job.mem_per_gpu then return "--mem-per-gpu=4G" end
  return "--mem=4G"
end

-- The nearest time that the job's partition and its --time-min allow.
local function allowed_time(job, minutes)
  return math.max(math.min(minutes, job.max_time), job.time_min or 0)
end

---@type conduct.Policy
return {
  summary = "Every job has a time limit and a memory limit",
  why = "Limits let Slurm plan ahead, and keep one job from starving the others.",
  order = 70,
  waivable = false,
  settings = {
    default_time = conduct.duration(), -- if set, these are filled in instead of refusing
    default_mem = conduct.size(),
  },
  pure = true,

  rewrite = function(job, ctx)
    local time, memory = ctx.settings.default_time, ctx.settings.default_mem
    if time and not job.time_limit then
      job.time_limit = allowed_time(job, time)
      if not job.time_limit then return end -- the write came too late, as for a running job
      ctx.tell("No time limit was given, so this job gets --time={time:time}.",
        { time = job.time_limit })
    end
    if memory and memory_of(job) == 0 then
      job.mem_per_node = memory
      ctx.tell("No memory limit was given, so this job gets --mem={default_mem}.", {})
    end
  end,

  check = function(job, ctx)
    local time, memory = job.time_limit, memory_of(job)
    if not time or time == math.huge then
      ctx.reject(time and "This job's time is unlimited." or "This job has no time limit.",
        "use --time={time:time}, or as long as it needs",
        { time = allowed_time(job, 60), code = "time" })
    end
    if memory == 0 then
      ctx.reject("This job has no memory limit.",
        "add --mem=4G, or as much as it needs; --mem-per-cpu and --mem-per-gpu do too")
    elseif memory == math.huge and job.role ~= "benchmark" then
      ctx.reject("A memory of 0 means all of a node's memory, which is no limit.",
        "use {example}, or as much as it needs", { example = memory_example(job) })
    end
  end,
}
