-- Has Slurm count a person's GPUs across jobs, by licences or by a QOS. It reads the settings
-- counted_by and exception_qos.

local count = {}

---In a rewrite: makes the job wait while it would take its owner past their allowance.
---@param job conduct.Job
---@param ctx conduct.Context
---@param limit integer This job's.
---@param ceiling integer With an exception.
---@param excused boolean Whether it has one.
function count.charge(job, ctx, limit, ceiling, excused)
  local settings, is_benchmark = ctx.settings, job.role == "benchmark"
  if settings.counted_by == "qos" then
    if excused or is_benchmark then job.qos = settings.exception_qos or job.qos end
  elseif is_benchmark then
    job.gpu_quota, job.gpu_ceiling = 1, 1 -- so that its first GPU uses up the whole allowance
  elseif excused then
    job.gpu_quota, job.gpu_ceiling = nil, ceiling
  else
    job.gpu_quota, job.gpu_ceiling = limit, ceiling
  end
end

---The QOS that allows more is not for the taking, and even it would keep a larger job waiting.
---@param job conduct.Job
---@param ctx conduct.Context
---@param ceiling integer
---@param excused boolean
function count.check_qos(job, ctx, ceiling, excused)
  local wider = ctx.settings.exception_qos
  if job.role == "benchmark" then
    if job.gpus <= ceiling then return end
    ctx.reject("This benchmark would hold {gpus} GPUs, and its QOS allows {exception_max}.",
      "ask for fewer nodes",
      { gpus = job.gpus, exception_max = ceiling, degree = job.gpus, excusable = false })
  elseif wider and not excused and conduct.listed(wider:lower(), job.qos_list) then
    ctx.reject("The QOS {exception_qos} is for exceptions.", "drop --qos", { code = "qos" })
  end
end

return count
