-- Chooses nodes of one hardware kind for a job that takes whole nodes.

local hardware = {}

local function has_gpus(kind) return kind.gpus > 0 end
local function has_no_gpus(kind) return kind.gpus == 0 end

---Sorts kinds of node into one list for each hardware, keeping their order.
---@param kinds conduct.Kind[]
---@return conduct.Kind[][]
function hardware.groups(kinds)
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
  for _, group in ipairs(hardware.groups(kinds)) do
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

---In a rewrite: keeps the job to one hardware, in the first of the listed partitions that holds it.
---One of them that the user chose is tried first. If none holds it, it stays where it was sent.
---@param job conduct.Job
---@param ctx conduct.Context
---@param listed string[]
function hardware.route(job, ctx, listed)
  local asked = job.partitions
  local chosen = not job.default_partition and conduct.listed(asked, listed)
  for _, partition in ipairs(chosen and { chosen, table.unpack(listed) } or listed) do
    job.partitions = partition
    if place(job, ctx) then return end
  end
  job.partitions = asked
  place(job, ctx)
end

return hardware
