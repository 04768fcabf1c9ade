-- Each person holds at most `max` GPUs at any moment. A job that could get more by itself is
-- narrowed if it leaves room for that, and otherwise refused. Across jobs, Slurm's scheduler does
-- the counting, by job.gpu_quota and job.gpu_ceiling.
--
-- The rule is the table at the end. Above it are the ways to narrow a job, and to word a refusal.

local MOST_TASKS_PER_NODE = 65000 -- Slurm keeps that count in 16 bits

-- This job's limit, the limit with an exception, and whether the job has one.
local function allowance(ctx)
  local max, excused = ctx.settings.max, ctx.excused()
  local ceiling = math.max(max, ctx.settings.exception_max)
  return excused and ceiling or max, ceiling, excused
end

-- Slurm gives --gpus-per-socket for every socket that the CPUs happen to land on.
local function pin_gpus_per_node(job)
  local alone = not (job.gpus_per_node or job.gpus_per_job or job.gpus_per_task)
  if alone and job.sockets_per_node then
    job.gpus_per_node = math.min(job.gpus_per_socket * job.sockets_per_node, job.gpus_asked)
  end
end

-- Likewise it gives --gpus-per-task for every task that spare CPUs would have room for.
local function pin_tasks_per_node(job, ctx)
  local tasks = job.tasks or job.least_nodes
  if job.tasks_per_node or job.gpus_asked <= tasks * job.gpus_per_task then return end
  local nodes = ctx.fits()
  if nodes then job.tasks_per_node = math.min(math.ceil(tasks / nodes), MOST_TASKS_PER_NODE) end
end

-- A whole node comes with all its GPUs, so keep to nodes that have none, or few enough.
local function keep_to_few_gpus(job, ctx, limit)
  local function try(most_each)
    local kinds = conduct.filter(ctx.candidates(), function(kind) return kind.gpus <= most_each end)
    local nodes, gpus = ctx.fits(kinds)
    if not nodes or gpus > limit then return false end
    ctx.keep_to(kinds)
    return true
  end
  if try(0) then return end
  for most_each = math.min(limit, job.gpus), 1, -1 do
    if try(most_each) then return end
  end
end

-- From Slurm 24.05, a job on more nodes than its --gpus gets that many on each.
local function repeated_gpus(job)
  local own = job.gpus - (job.gpus_elsewhere or 0)
  return not job.whole_nodes and own > job.gpus_asked and job.gpus_per_job
end

-- Where more nodes mean more GPUs, an open node count becomes the least that holds the job, and
-- a range ends where the limit does.
local function narrow_node_count(job, ctx, limit)
  local grows = job.gpus_per_node or job.gpus_per_socket or job.shares_gpu or job.whole_nodes
    or (job.gpus_per_task and job.tasks_per_node)
  local fewest = ctx.fits()
  if grows and fewest and not job.max_nodes then job.max_nodes = fewest end
  fewest = fewest or job.least_nodes
  if repeated_gpus(job) then
    if fewest > job.gpus_per_job then return end -- Slurm takes no node count above --gpus
    job.max_nodes = math.min(job.nodes, job.gpus_per_job)
  end
  for nodes = math.max(fewest, math.min(job.nodes - 1, limit)), fewest, -1 do
    if job.gpus <= limit or job.nodes <= nodes then return end
    job.max_nodes = nodes
  end
end

local function gpus_on_each_node(job)
  return job.gpus_per_node or (job.shares_gpu and 1) or repeated_gpus(job)
end

local function how_it_asks(job, ctx)
  local per_node = gpus_on_each_node(job)
  local values = { each = per_node or job.gpus_per_task, nodes = job.nodes }
  if per_node and job.nodes > 1 then return ctx.text("{each} on each of {nodes} nodes", values) end
  if per_node then return ctx.text("{each} on each node", values) end
  if job.gpus_per_task then return ctx.text("{each} for each task", values) end
  return ctx.text("in all")
end

-- Slurm refuses options that contradict each other. So a fix lowers a number only where no other
-- option repeats it, and otherwise replaces them all.
local function how_to_ask_less(job, ctx, limit)
  local per_node, per_task = gpus_on_each_node(job), job.gpus_per_task
  local repeated = job.gpus_per_job or job.gpus_per_socket or job.tasks_per_gpu
    or (per_node and per_task) or job.least_nodes > (job.nodelist and 1 or job.min_nodes or 1)
  local fewer = repeated and 0 or limit // (per_node or per_task or 1)
  local card = (job.gpu_type or ""):match("^[%w_.-]+$") -- if it names just one
  local option = job.gpu_option
  local values = { fewer = fewer, gpus = card and card .. ":" .. limit or limit, option = option }

  if fewer > 0 and per_node then
    return ctx.text("use --nodes={fewer}, with no more tasks and CPUs than fit there", values)
  elseif fewer > 0 and (job.tasks_per_node or job.least_nodes > 1) then
    return ctx.text("use --nodes=1 --ntasks={fewer} --ntasks-per-node={fewer}", values)
  elseif fewer > 0 then
    return ctx.text("use --ntasks={fewer}", values)
  elseif option == "--gpus-per-node" and job.nodes == 1 and not repeated then
    return ctx.text("use {option}={gpus}", values)
  elseif option == "--gpus-per-node" and not repeated then
    return ctx.text("use --nodes=1 {option}={gpus}, with no more tasks and CPUs than fit there",
      values)
  elseif option == "--gpus-per-task" and not repeated then
    return ctx.text("use --nodes=1 --ntasks=1 {option}={gpus}", values)
  elseif option == "--gpus-per-socket" and job.least_nodes == 1 and not job.tasks_per_gpu then
    return ctx.text("use --nodes=1 --sockets-per-node=1 {option}={gpus}", values)
  elseif not per_node and job.least_nodes <= limit then
    return ctx.text("use --gpus={gpus} in place of its other GPU options", values)
  end
  return ctx.text("use --nodes=1 --gres=gpu:{gpus} in place of its other node and GPU options, "
    .. "with no more tasks and CPUs than fit there", values)
end

-- How the job comes by its GPUs, and what would bring it within the limit.
local function explain(job, ctx, limit)
  local is_benchmark = job.role == "benchmark"
  local share_nodes = ctx.text("drop --exclusive, and use a partition that shares its nodes")

  if (job.gpus_elsewhere or 0) > 0 then
    return ctx.text("over all its components"),
      ctx.text("ask for at most {limit} in all components together", { limit = limit })
  elseif job.gpus_asked <= limit and is_benchmark then
    return ctx.text("a benchmark counts at least one on each GPU node"),
      ctx.text("use --nodes={limit}", { limit = limit })
  elseif job.gpus_asked <= limit and job.whole_nodes then
    return ctx.text("a whole node comes with all its GPUs"), share_nodes
  end
  local fix = how_to_ask_less(job, ctx, limit)
  if job.whole_nodes and not is_benchmark then fix = fix .. "; " .. share_nodes end
  if ((job.constraint or "") .. (job.prefer or "")):find("*", 1, true) then
    fix = fix .. "; " .. ctx.text("drop the node counts, such as *2, from its constraints")
  end
  return how_it_asks(job, ctx), fix
end

-- The QOS that allows more is not for the taking, and even it would keep a larger job waiting.
local function check_qos(job, ctx, ceiling, excused)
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
    local limit, ceiling, excused = allowance(ctx)

    if job.gpus_per_socket then pin_gpus_per_node(job) end
    if job.gpus_per_task then pin_tasks_per_node(job, ctx) end
    if role ~= "benchmark" then -- which has chosen its nodes
      if job.whole_nodes then keep_to_few_gpus(job, ctx, limit - (job.gpus_elsewhere or 0)) end
      if job.nodes > 1 then narrow_node_count(job, ctx, limit) end
      if job.gpus == 0 then return end
    end

    if settings.counted_by == "qos" then
      if excused or role == "benchmark" then job.qos = settings.exception_qos or job.qos end
    elseif role == "benchmark" then
      job.gpu_quota, job.gpu_ceiling = 1, 1 -- so that its first GPU uses up the whole allowance
    elseif excused then
      job.gpu_quota, job.gpu_ceiling = nil, ceiling
    else
      job.gpu_quota, job.gpu_ceiling = limit, ceiling
    end
  end,

  check = function(job, ctx)
    local role, gpus = job.role, job.gpus
    if gpus == 0 or role == "idle" then return end
    local limit, ceiling, excused = allowance(ctx)

    if ctx.settings.counted_by == "qos" then check_qos(job, ctx, ceiling, excused) end
    if role == "benchmark" then -- it may hold whole nodes, but not ask for more than others may
      gpus = math.max(job.gpus_asked, job.nodes) + (job.gpus_elsewhere or 0)
    end
    if gpus <= limit then return end

    local how, fix = explain(job, ctx, limit)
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
