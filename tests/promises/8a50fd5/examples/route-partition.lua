-- A job that names no partition goes to the one for what it asks for.

local function partition_for(job, settings)
  local memory = job.mem_per_node or 0 -- math.huge is --mem=0, which any node can give
  if job.gpus_asked > 0 or job.shares_gpu then return settings.gpu_partition end
  if memory > settings.bigmem_above and memory < math.huge then return settings.bigmem_partition end
end

---@type conduct.Policy
return {
  summary = "With no --partition, GPU jobs go to {gpu_partition}, "
    .. "and jobs over {bigmem_above} a node to {bigmem_partition}",
  order = 58, -- after debug-no-gpu has stripped GPUs, and before benchmark chooses nodes
  settings = {
    gpu_partition = "gpu",
    bigmem_partition = "bigmem",
    bigmem_above = conduct.size("256G"),
  },

  rewrite = function(job, ctx)
    if not job.default_partition or job.reservation then return end
    local name = partition_for(job, ctx.settings)
    if name and ctx.partitions[name] then job.partitions = name end
  end,
}
