-- A GPU job takes no more than its share of a node, so that the node's other GPUs stay usable.

-- Slurm has several ways to ask for each, and these give the whole job's.
local function cpus_of(job, gpus)
  local each_gpu = job.cpus_per_gpu or (job.tasks_per_gpu or 0) * (job.cpus_per_task or 1)
  return math.max(job.cpus or 1, each_gpu * gpus, (job.cpus_per_node or 1) * job.least_nodes)
end

local function memory_of(job, gpus)
  return math.max((job.mem_per_node or 0) * job.nodes, (job.mem_per_gpu or 0) * gpus,
    (job.mem_per_cpu or 0) * cpus_of(job, gpus))
end

---@type conduct.Policy
return {
  summary = "At most {max_cpus} CPUs and {max_mem} of memory for each GPU",
  why = "The node's other GPUs need CPUs and memory too.",
  order = 75, -- after require-limits has filled in any default memory
  waivable = true,
  settings = { max_cpus = 8, max_mem = conduct.size("32G") },

  -- Slurm may spread --gpus=2 over two nodes, and would then give the job its --mem twice.
  rewrite = function(job, ctx)
    local gpus = job.gpus_asked
    if gpus > 0 and not job.whole_nodes and memory_of(job, gpus) > ctx.settings.max_mem * gpus then
      job.max_nodes = job.max_nodes or ctx.fits()
    end
  end,

  check = function(job, ctx)
    local gpus = job.gpus_asked
    if gpus == 0 or job.whole_nodes then return end -- whole nodes have no GPUs left over

    local cpus, memory = math.ceil(cpus_of(job, gpus) / gpus), memory_of(job, gpus) / gpus
    if cpus > ctx.settings.max_cpus then
      ctx.reject("This job asks for {cpus} CPUs for each GPU. The most is {max_cpus}.",
        "ask for at most {total} CPUs in all",
        { cpus = cpus, total = ctx.settings.max_cpus * gpus, degree = cpus, code = "cpus" })
    end
    if memory > ctx.settings.max_mem then
      ctx.reject("This job asks for {memory:size} of memory for each GPU. The most is {max_mem}.",
        "use --mem-per-gpu={max_mem} in place of its other memory options",
        { memory = memory, degree = memory })
    end
  end,
}
