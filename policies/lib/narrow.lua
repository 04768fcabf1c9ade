-- Narrows a job that leaves Slurm free to give it more GPUs than it needs.

local narrow = {}

local MOST_TASKS_PER_NODE = 65000 -- Slurm keeps that count in 16 bits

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

---From Slurm 24.05, a job on more nodes than its --gpus gets that many on each.
---@param job conduct.Job
---@return integer|false|nil each
function narrow.repeated_gpus(job)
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
  if narrow.repeated_gpus(job) then
    if fewest > job.gpus_per_job then return end -- Slurm takes no node count above --gpus
    job.max_nodes = math.min(job.nodes, job.gpus_per_job)
  end
  for nodes = math.max(fewest, math.min(job.nodes - 1, limit)), fewest, -1 do
    if job.gpus <= limit or job.nodes <= nodes then return end
    job.max_nodes = nodes
  end
end

---In a rewrite: keeps the job to `limit` GPUs, as far as its own options leave room for that.
---@param job conduct.Job
---@param ctx conduct.Context
---@param limit integer
function narrow.to_limit(job, ctx, limit)
  if job.gpus_per_socket then pin_gpus_per_node(job) end
  if job.gpus_per_task then pin_tasks_per_node(job, ctx) end
  if job.role == "benchmark" then return end -- it has chosen its nodes
  if job.whole_nodes then keep_to_few_gpus(job, ctx, limit - (job.gpus_elsewhere or 0)) end
  if job.nodes > 1 then narrow_node_count(job, ctx, limit) end
end

return narrow
