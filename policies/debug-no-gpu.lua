-- Develop and debug on CPUs.

-- What marks the job as a debug run, and how to unmark it. Nothing, if it is none.
---@param job conduct.Job
---@param ctx conduct.Context
local function debug_mark(job, ctx)
  if job.purpose == "debug" then
    return ctx.text("its comment says so"), ctx.text("take debug out of --comment")
  end
  local partition = conduct.listed(job.partitions, ctx.settings.partitions)
  if partition then
    return ctx.text("it is in the partition {name}", { name = partition }),
      ctx.text("choose another --partition")
  end
  local qos = conduct.listed(job.qos_list, ctx.settings.qos)
  if qos then
    return ctx.text("it has the QOS {name}", { name = qos }), ctx.text("choose another --qos")
  end
  if conduct.says(job.name, "debug") then
    return ctx.text("its name is {name}", { name = job.name }),
      ctx.text("choose another --job-name")
  end
end

---@type conduct.Policy
return {
  summary = "Debug runs get no GPUs",
  why = "Develop and debug on CPUs: a GPU sits idle while you think.",
  order = 55,
  waivable = true,
  settings = {
    partitions = { "debug" },
    qos = { "debug" },
    action = conduct.choice("refuse", "strip"),
  },
  pure = true,

  rewrite = function(job, ctx)
    -- srun would still ask for the GPUs in its step, and fail, so interactive jobs are refused.
    if ctx.settings.action ~= "strip" or ctx.event ~= "submit" or not job.batch then return end
    local asks = job.gpus_asked > 0 or job.shares_gpu
    local mark = asks and debug_mark(job, ctx)
    if mark and not ctx.excused() then
      job.gpus = 0
      ctx.tell("This is a debug run ({mark}), so it runs without its GPUs.", { mark = mark })
    end
  end,

  check = function(job, ctx)
    local gpus = job.gpus - (job.gpus_elsewhere or 0)
    if gpus == 0 then return end
    local mark, unmark = debug_mark(job, ctx)
    if not mark or ctx.excused() then return end
    local remedy = job.gpus_asked > 0 and ctx.text("drop its GPU options")
      or ctx.text("drop --exclusive, and use a partition that shares its nodes")
    ctx.reject("This is a debug run ({mark}), and it would get {gpus} of the lab's GPUs.",
      "{remedy}; or, if it is a real run, {unmark}",
      { mark = mark, gpus = gpus, remedy = remedy, unmark = unmark, degree = gpus })
  end,
}
