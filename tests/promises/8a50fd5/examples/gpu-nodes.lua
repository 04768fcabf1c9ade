-- Jobs without GPUs stay off the GPU nodes, where their CPUs and memory would leave GPUs unusable.

local function has_gpus(kind) return kind.gpus > 0 end
local function has_no_gpus(kind) return kind.gpus == 0 end

-- A job with a role is a benchmark, which has chosen its nodes, or idle-time work, which yields.
local function is_cpu_job(job)
  return job.gpus_asked == 0 and not job.shares_gpu and not job.role
end

---@type conduct.Policy
return {
  summary = "GPU nodes are for GPU jobs",
  why = "A GPU is of no use once other jobs have taken its node's CPUs and memory.",
  order = 75, -- after the rules that set job.role, and before gpu-limit counts whole nodes
  code = "nodes",
  waivable = true,

  rewrite = function(job, ctx)
    if not is_cpu_job(job) then return end
    local cpu_nodes = conduct.filter(ctx.kinds, has_no_gpus)
    if ctx.fits(cpu_nodes) then ctx.keep_to(cpu_nodes) end
  end,

  -- The rewrite has taken the GPU nodes from every job that can do without them.
  check = function(job, ctx)
    if is_cpu_job(job) and #conduct.filter(ctx.candidates(), has_gpus) > 0 then
      ctx.reject("This job asks for no GPU, but it needs a node that has GPUs.",
        "choose other nodes or another partition, or ask for less")
    end
  end,
}
