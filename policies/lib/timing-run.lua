-- Sets a job up so that its timings compare: whole nodes of one hardware, all their memory, one
-- thread per core, the performance governor and fixed OpenMP variables.

local hardware = require("hardware")

local timing_run = {}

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

local function tell_owner(job, ctx, capped, per_gpu)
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
end

---Whether it was set up at submission: neither of these can be changed later.
---@param job conduct.Job
---@return boolean
function timing_run.is_set_up(job)
  return job.exclusive and job.cpu_governor == "performance"
end

---In a rewrite: gives the job its nodes, in the first of the partitions that holds it.
---@param job conduct.Job
---@param ctx conduct.Context
---@param partitions string[]
---@param default_time integer Minutes.
function timing_run.place(job, ctx, partitions, default_time)
  job.exclusive, job.requeue, job.cpu_governor = true, false, "performance"
  use_one_thread(job)
  job.time_limit = job.time_limit
    or math.max(math.min(default_time, job.max_time), job.time_min or 0)
  hardware.route(job, ctx, partitions)
end

---Gives it its memory and variables, and tells its owner. Call it after place(), so that the
---hardware has the memory that was asked for.
---@param job conduct.Job
---@param ctx conduct.Context
function timing_run.finish(job, ctx)
  local per_gpu = job.mem_per_gpu
  local capped = take_memory(job, ctx)
  if ctx.event ~= "submit" then return end
  tell_owner(job, ctx, capped, per_gpu)
  -- Of a heterogeneous job, only the first component has the environment.
  if job.batch and (job.component or 0) == 0 then set_up_openmp(job, ctx) end
end

---In a check: refuses what place() could not mend.
---@param job conduct.Job
---@param ctx conduct.Context
---@param partitions string[]
function timing_run.check_place(job, ctx, partitions)
  local time = job.time_limit or job.max_time
  if #partitions > 0 and not conduct.listed(job.partitions, partitions) then
    ctx.reject("This benchmark fits none of the partitions {listed}.",
      "ask for fewer nodes or less time", { listed = partitions, code = "partition" })
  elseif time > job.max_time then
    ctx.reject("This benchmark asks for {time:time}, and its partition allows {most:time}.",
      "use --time={most:time}", { time = time, most = job.max_time, code = "time" })
  elseif not ctx.partitions[job.partitions[1] or ""] then
    return -- Slurm itself says that there is no such partition
  elseif not ctx.fits() or #hardware.groups(ctx.candidates()) > 1 then
    ctx.reject("No nodes of one hardware kind can hold this benchmark, at one thread per core.",
      "ask for fewer nodes, CPUs or memory, or for nodes that are alike", { code = "nodes" })
  end
end

return timing_run
