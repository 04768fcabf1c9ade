-- A timing run gets whole nodes of one hardware kind, set up the same way each time.
--
-- The rule is the table at the end. Above it are the choice of nodes, and their set-up.

local COMMENT_BYTES = 1024 -- the longest comment that a job may have

local function is_benchmark(job, ctx)
  return job.purpose == "benchmark" or conduct.listed(job.partitions, ctx.settings.partitions)
end

-- Whether it was a benchmark at submission: neither of these can be changed later.
local function is_set_up(job)
  return job.exclusive and job.cpu_governor == "performance"
end

local function has_gpus(kind) return kind.gpus > 0 end
local function has_no_gpus(kind) return kind.gpus == 0 end

-- Sorts kinds of node into one list for each hardware, keeping their order.
local function by_hardware(kinds)
  local groups, group_of = {}, {}
  for _, kind in ipairs(kinds) do
    if not group_of[kind.hardware] then
      group_of[kind.hardware] = {}
      table.insert(groups, group_of[kind.hardware])
    end
    table.insert(group_of[kind.hardware], kind)
  end
  return groups
end

-- The first hardware that holds the job and is up; failing that, the first that holds it.
local function best_hardware(ctx, kinds)
  local down
  for _, group in ipairs(by_hardware(kinds)) do
    local nodes = ctx.fits(group)
    if nodes and ctx.nodes_up(group) >= nodes then return group end
    if nodes and not down then down = group end
  end
  return down
end

-- Keeps the job to one hardware in its partition, and gives whether any holds it. A whole node
-- comes with all its GPUs, so a CPU benchmark takes a GPU node only if it must.
local function place(job, ctx)
  if (job.time_limit or 0) > job.max_time then return false end
  local kinds = ctx.candidates()
  local chosen = best_hardware(ctx, conduct.filter(kinds, has_no_gpus))
    or best_hardware(ctx, conduct.filter(kinds, has_gpus))
  if not chosen then return false end
  ctx.keep_to(chosen, true)
  job.max_nodes = job.max_nodes or ctx.fits(chosen)
  return true
end

local function partitions_for(job, ctx)
  return job.gpus_asked > 0 and ctx.settings.gpu_partitions or ctx.settings.cpu_partitions
end

-- Tries the listed partition that the user chose, if any, and then each in turn.
local function route(job, ctx)
  local listed, asked = partitions_for(job, ctx), job.partitions
  local chosen = not job.default_partition and conduct.listed(asked, listed)
  for _, partition in ipairs(chosen and { chosen, table.unpack(listed) } or listed) do
    job.partitions = partition
    if place(job, ctx) then return end
  end
  job.partitions = asked
  place(job, ctx)
end

-- A step that asks for more threads than its job has fails. Those of a batch job ask through a
-- variable. Those of srun and salloc are out of reach, so their own number is left to the check.
local function use_one_thread(job)
  if (job.threads_per_core or 1) > 1 then
    if not job.batch then return end
    job.env.SLURM_THREADS_PER_CORE = 1
  end
  job.threads_per_core = 1
end

-- All the memory that the job may have. Gives how much of each node's that is, if not all.
local function take_memory(job, ctx)
  local asked = job.mem_per_node or job.mem_per_cpu or job.mem_per_gpu
  if asked and not ctx.fits() then return end -- it is refused, rather than given less
  local kind, per_node, per_cpu = ctx.candidates()[1], job.max_mem_per_node, job.max_mem_per_cpu
  if not kind or math.min(per_node, per_cpu) == math.huge then
    job.mem_per_node = math.huge
    return
  end

  local memory, cores = math.min(kind.memory, per_node), kind.cpus // kind.threads_per_core
  if per_cpu == math.huge then
    job.mem_per_node = memory
  else -- asked for in any other form, it would make Slurm change the job's CPUs
    job.mem_per_cpu = math.min(per_cpu, memory // cores)
    memory = math.min(memory, per_cpu * cores)
  end
  return memory < kind.memory and memory
end

-- Binding is left to the user: it puts the main thread on one core, and with it every process that
-- the program starts, such as Python's workers.
local function set_up_openmp(job, ctx)
  local env = job.env
  env.OMP_DYNAMIC = env.OMP_DYNAMIC or "false"
  env.OMP_NUM_THREADS = env.OMP_NUM_THREADS or job.cpus_per_task or 1
  if job.gpus_asked > 0 then env.OMP_TARGET_OFFLOAD = env.OMP_TARGET_OFFLOAD or "MANDATORY" end

  local values = {
    threads = env.OMP_NUM_THREADS or "", dynamic = env.OMP_DYNAMIC or "",
    offload = env.OMP_TARGET_OFFLOAD and " OMP_TARGET_OFFLOAD=" .. env.OMP_TARGET_OFFLOAD or "",
  }
  if not (env.OMP_PROC_BIND or env.OMP_PLACES) then
    return ctx.tell("It runs with OMP_NUM_THREADS={threads} OMP_DYNAMIC={dynamic}{offload}. "
      .. "To bind the threads of an OpenMP program to cores, set OMP_PROC_BIND=close.", values)
  end
  env.OMP_PROC_BIND, env.OMP_PLACES = env.OMP_PROC_BIND or "close", env.OMP_PLACES or "cores"
  values.bind, values.places = env.OMP_PROC_BIND, env.OMP_PLACES
  ctx.tell("It runs with OMP_NUM_THREADS={threads} OMP_PROC_BIND={bind} OMP_PLACES={places} "
    .. "OMP_DYNAMIC={dynamic}{offload}.", values)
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
    if ctx.event ~= "submit" and not is_set_up(job) then return end

    job.exclusive, job.requeue, job.cpu_governor = true, false, "performance"
    use_one_thread(job)
    job.time_limit = job.time_limit
      or math.max(math.min(ctx.settings.default_time, job.max_time), job.time_min or 0)
    route(job, ctx)
    if not is_benchmark(job, ctx) then -- sent on from the partition that made it one
      job.comment = table.concat({ "purpose=benchmark", job.comment }, " "):sub(1, COMMENT_BYTES)
    end
    local per_gpu = job.mem_per_gpu
    local capped = take_memory(job, ctx) -- only now, so that the hardware has what was asked for
    if ctx.event ~= "submit" then return end

    local memory = capped
      and ctx.text("the {most:size} of memory that the partition allows on each", { most = capped })
      or ctx.text("all their memory")
    ctx.tell("This benchmark gets {nodes} whole node(s) of one kind in {partition} for "
      .. "{time:time}: exclusive, with {memory}, one thread per core, the performance "
      .. "governor and no requeue.",
      { nodes = job.nodes, partition = job.partitions, time = job.time_limit, memory = memory })
    if per_gpu and per_gpu < math.huge and (job.interactive or job.component) then
      ctx.tell("Its steps still get only {most:size} for each GPU, unless you drop --mem-per-gpu.",
        { most = per_gpu })
    end
    -- Of a heterogeneous job, only the first component has the environment.
    if job.batch and (job.component or 0) == 0 then set_up_openmp(job, ctx) end
  end,

  check = function(job, ctx)
    if job.role ~= "benchmark" then return end
    if not is_set_up(job) then
      return ctx.reject("A job that is already queued cannot become a benchmark.",
        "cancel it, and submit it again with --comment=purpose=benchmark")
    end
    if (job.threads_per_core or 1) > 1 then
      return ctx.reject("A benchmark runs one thread per core.", "use --threads-per-core=1",
        { code = "cpus" })
    end
    local time, listed = job.time_limit or job.max_time, partitions_for(job, ctx)

    if job.gpus > 0 and time > ctx.settings.gpu_max_time then
      ctx.reject(
        "This benchmark would hold a GPU node for {time:time}. The most is {gpu_max_time}.",
        "use --time={gpu_max_time}", { time = time, degree = time, code = "time" })
    elseif #listed > 0 and not conduct.listed(job.partitions, listed) then
      ctx.reject("This benchmark fits none of the partitions {listed}.",
        "ask for fewer nodes or less time", { listed = listed, code = "partition" })
    elseif time > job.max_time then
      ctx.reject("This benchmark asks for {time:time}, and its partition allows {most:time}.",
        "use --time={most:time}", { time = time, most = job.max_time, code = "time" })
    elseif not ctx.partitions[job.partitions[1] or ""] then
      return -- Slurm itself says that there is no such partition
    elseif not ctx.fits() or #by_hardware(ctx.candidates()) > 1 then
      ctx.reject("No nodes of one hardware kind can hold this benchmark, at one thread per core.",
        "ask for fewer nodes, CPUs or memory, or for nodes that are alike", { code = "nodes" })
    end
  end,
}
