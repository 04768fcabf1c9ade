-- Each person holds at most `max` GPUs at any moment. A job that could get more by itself is
-- narrowed if it leaves room for that, and otherwise refused. Across jobs, Slurm does the counting.

local advice, count, narrow = require("gpu-advice"), require("gpu-count"), require("narrow")

-- This job's limit, the limit with an exception, and whether the job has one.
local function allowance(ctx)
  local max, excused = ctx.settings.max, ctx.excused()
  local ceiling = math.max(max, ctx.settings.exception_max)
  return excused and ceiling or max, ceiling, excused
end

---@type conduct.Policy
return {
  summary = "At most {max} GPUs per person at any moment. "
    .. "Further jobs wait, with the reason Licenses",
  why = "The limit is {max} per person at a time, so that everyone gets a turn.",
  order = 80,
  waivable = true,
  settings = {
    max = 2,
    exception_max = 4,
    counted_by = conduct.choice("licenses", "qos"),
    exception_qos = conduct.text(), -- with counted_by = qos: for exceptions and GPU benchmarks
  },
  pure = true,

  rewrite = function(job, ctx)
    if job.gpus == 0 or job.role == "idle" then return end
    local limit, ceiling, excused = allowance(ctx)
    narrow.to_limit(job, ctx, limit)
    if job.gpus > 0 then count.charge(job, ctx, limit, ceiling, excused) end
  end,

  check = function(job, ctx)
    local role, gpus = job.role, job.gpus
    if gpus == 0 or role == "idle" then return end
    local limit, ceiling, excused = allowance(ctx)

    if ctx.settings.counted_by == "qos" then count.check_qos(job, ctx, ceiling, excused) end
    if role == "benchmark" then -- it may hold whole nodes, but not ask for more than others may
      gpus = math.max(job.gpus_asked, job.nodes) + (job.gpus_elsewhere or 0)
    end
    if gpus <= limit then return end

    local how, fix = advice.explain(job, ctx, limit)
    local values = {
      gpus = gpus, how = how, exception_max = ceiling, degree = gpus, excusable = gpus <= ceiling,
    }
    if excused then
      ctx.reject("This job asks for {gpus} GPUs ({how}). "
        .. "Even an exception allows only {exception_max}.", fix, values)
    else
      ctx.reject("This job asks for {gpus} GPUs ({how}).", fix, values)
    end
  end,
}
