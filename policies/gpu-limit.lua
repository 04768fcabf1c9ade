-- Each person holds at most `max` GPUs at any moment. A job that could get more by itself is
-- narrowed if it leaves room for that, and otherwise refused. Across jobs, Slurm's scheduler does
-- the counting, by job.gpu_quota and job.gpu_ceiling.

-- A whole node comes with all its GPUs, so keep to nodes that have none, or few enough.
local function steer(job, ctx, limit)
  local function try(most)
    local kinds = conduct.filter(ctx.candidates(), function(kind) return kind.gpus <= most end)
    local nodes, gpus = ctx.fits(kinds)
    if not nodes or gpus > limit then return false end
    ctx.keep_to(kinds)
    return true
  end
  if try(0) then return end
  for most = math.min(limit, job.gpus), 1, -1 do
    if try(most) then return end
  end
end

-- Slurm gives --gpus-per-socket for every socket that the CPUs happen to land on.
local function fix_sockets(job)
  local alone = not (job.gpus_per_node or job.gpus_per_job or job.gpus_per_task)
  if alone and job.sockets_per_node then
    job.gpus_per_node = math.min(job.gpus_per_socket * job.sockets_per_node, job.gpus_asked)
  end
end

-- Likewise it gives --gpus-per-task for every task that spare CPUs would have room for.
local function fix_tasks(job, ctx)
  local tasks = job.tasks or job.least_nodes
  local nodes = not job.tasks_per_node and job.gpus_asked > tasks * job.gpus_per_task and ctx.fits()
  if nodes then job.tasks_per_node = math.min((tasks + nodes - 1) // nodes, 65000) end
end

-- Where more nodes mean more GPUs, an open node count becomes the least that holds the job, and
-- a range ends where the limit does.
local function narrow(job, ctx, limit)
  local by_node = job.gpus_per_node or job.gpus_per_socket or job.shares_gpu or job.whole_nodes
    or (job.gpus_per_task and job.tasks_per_node)
  local fewest = ctx.fits()
  if by_node and fewest and not job.max_nodes then job.max_nodes = fewest end
  fewest = fewest or job.least_nodes
  for nodes = math.max(fewest, math.min(job.nodes - 1, limit)), fewest, -1 do
    if job.gpus <= limit or job.nodes <= nodes then return end
    job.max_nodes = nodes
  end
end

-- How the job comes by its GPUs, and what would bring it within the limit.
local function explain(job, ctx, limit)
  local each = job.gpus_per_node
  local values = { nodes = job.nodes, each = each or job.gpus_per_task, limit = limit }
  local function say(how, fix) return ctx.text(how, values), ctx.text(fix, values) end

  if (job.gpus_elsewhere or 0) > 0 then
    return say("over all its components", "ask for at most {limit} in all components together")
  elseif job.role == "benchmark" and job.gpus_asked <= limit then
    return say("a benchmark counts at least one on each GPU node", "use --nodes={limit}")
  elseif job.gpus_asked <= limit then
    return say("a whole node comes with all its GPUs",
      "drop --exclusive, and use a partition that shares its nodes")
  elseif each and each <= limit then
    values.fewer = limit // each
    if job.least_nodes > (job.min_nodes or 1) or job.nodelist then
      return say("{each} on each of {nodes} nodes",
        "ask for at most {fewer} in --nodes, --nodelist and --constraint")
    end
    return say("{each} on each of {nodes} nodes",
      "use --nodes={fewer}, with no more tasks and CPUs than fit there")
  elseif each then
    return say("{each} on each node",
      "use --nodes=1 --gres=gpu:{limit}, with no more tasks and CPUs than fit there")
  elseif job.gpus_per_task and job.gpus_per_task <= limit then
    values.fewer = limit // job.gpus_per_task
    if job.tasks_per_node or job.least_nodes > 1 then
      return say("{each} for each task", "use --nodes=1 --ntasks={fewer} --ntasks-per-node={fewer}")
    end
    return say("{each} for each task", "use --ntasks={fewer}")
  end
  return say("in all", "use --gpus={limit} in place of its other GPU options")
end

-- The QOS that allows more is not for the taking, and even it would keep a larger job waiting.
local function check_qos(job, ctx, ceiling, excused)
  local wider = ctx.settings.exception_qos
  if job.role == "benchmark" then
    if job.gpus <= ceiling then return end
    ctx.reject("This benchmark would hold {gpus} GPUs, and its QOS allows {exception_max}.",
      "ask for fewer nodes", { gpus = job.gpus, degree = job.gpus, excusable = false })
  elseif wider and not excused and conduct.listed(job.qos_list, { wider:lower() }) then
    ctx.reject("The QOS {exception_qos} is for exceptions.", "drop --qos", { code = "qos" })
  end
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
    local settings, role = ctx.settings, job.role
    if job.gpus == 0 or role == "idle" then return end
    local ceiling = math.max(settings.max, settings.exception_max)
    local excused = ctx.excused()

    if job.gpus_per_socket then fix_sockets(job) end
    if job.gpus_per_task then fix_tasks(job, ctx) end
    if role ~= "benchmark" then
      local limit = excused and ceiling or settings.max
      if job.whole_nodes then steer(job, ctx, limit - (job.gpus_elsewhere or 0)) end
      if job.nodes > 1 then narrow(job, ctx, limit) end
      if job.gpus == 0 then return end
    end

    if settings.counted_by == "qos" then
      if excused or role == "benchmark" then job.qos = settings.exception_qos or job.qos end
    elseif role == "benchmark" then
      job.gpu_quota, job.gpu_ceiling = 1, 1 -- so that its first GPU uses up the whole allowance
    else
      job.gpu_quota, job.gpu_ceiling = not excused and settings.max or nil, ceiling
    end
  end,

  check = function(job, ctx)
    local settings, role, gpus = ctx.settings, job.role, job.gpus
    if gpus == 0 or role == "idle" then return end
    local ceiling = math.max(settings.max, settings.exception_max)
    local excused = ctx.excused()
    local limit = excused and ceiling or settings.max

    if settings.counted_by == "qos" then check_qos(job, ctx, ceiling, excused) end
    if role == "benchmark" then -- it may hold whole nodes, but not ask for more than others may
      gpus = math.max(job.gpus_asked, job.nodes) + (job.gpus_elsewhere or 0)
    end
    if gpus <= limit then return end

    local how, fix = explain(job, ctx, limit)
    local values = { gpus = gpus, how = how, degree = gpus, excusable = gpus <= ceiling }
    if excused then
      ctx.reject("This job asks for {gpus} GPUs ({how}). "
        .. "Even an exception allows only {exception_max}.", fix, values)
    else
      ctx.reject("This job asks for {gpus} GPUs ({how}).", fix, values)
    end
  end,
}
