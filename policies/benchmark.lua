-- A timing run gets whole nodes of one hardware kind, set up the same way each time.

local timing_run = require("timing-run")

local COMMENT_BYTES = 1024 -- the longest comment that a job may have

local function is_benchmark(job, ctx)
  return job.purpose == "benchmark" or conduct.listed(job.partitions, ctx.settings.partitions)
end

local function partitions_for(job, ctx)
  return job.gpus_asked > 0 and ctx.settings.gpu_partitions or ctx.settings.cpu_partitions
end

---@type conduct.Policy
return {
  summary = "A job tagged purpose=benchmark gets whole nodes, set up the same way each time",
  why = "Timings compare only on whole nodes of one kind, and others wait meanwhile.",
  order = 60,
  settings = {
    partitions = {}, -- a job sent to one of these is a benchmark, with no tag
    cpu_partitions = {}, -- benchmarks go to the first of these that fits
    gpu_partitions = {},
    default_time = conduct.duration("20m"),
    gpu_max_time = conduct.duration("1h"),
  },
  pure = true,

  rewrite = function(job, ctx)
    if not is_benchmark(job, ctx) then return end
    job.role = "benchmark"
    if ctx.event ~= "submit" and not timing_run.is_set_up(job) then return end

    timing_run.place(job, ctx, partitions_for(job, ctx), ctx.settings.default_time)
    if not is_benchmark(job, ctx) then -- sent on from the partition that made it one
      job.comment = table.concat({ "purpose=benchmark", job.comment }, " "):sub(1, COMMENT_BYTES)
    end
    timing_run.finish(job, ctx)
  end,

  check = function(job, ctx)
    if job.role ~= "benchmark" then return end
    local time = job.time_limit or job.max_time
    if not timing_run.is_set_up(job) then
      ctx.reject("A job that is already queued cannot become a benchmark.",
        "cancel it, and submit it again with --comment=purpose=benchmark")
    elseif (job.threads_per_core or 1) > 1 then
      ctx.reject("A benchmark runs one thread per core.", "use --threads-per-core=1",
        { code = "cpus" })
    elseif job.gpus > 0 and time > ctx.settings.gpu_max_time then
      ctx.reject(
        "This benchmark would hold a GPU node for {time:time}. The most is {gpu_max_time}.",
        "use --time={gpu_max_time}", { time = time, degree = time, code = "time" })
    else
      timing_run.check_place(job, ctx, partitions_for(job, ctx))
    end
  end,
}
