-- Words why a job is over a GPU limit, and a fix that Slurm will take.

local narrow = require("narrow")

local advice = {}

local function gpus_on_each_node(job)
  return job.gpus_per_node or (job.shares_gpu and 1) or narrow.repeated_gpus(job)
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

---How the job comes by its GPUs, and what would bring it within the limit.
---@param job conduct.Job
---@param ctx conduct.Context
---@param limit integer
---@return string how
---@return string fix
function advice.explain(job, ctx, limit)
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

return advice
