-- Compares what a job asks for with the sizes of the cluster's cards.

local card_sizes = {}

-- Host memory comes in powers of two. These sizes, and those of the lab's large cards, are a GPU's.
local GPU_SIZES = { 11 * 1024, 24 * 1024, 40 * 1024, 48 * 1024, 80 * 1024 }

---The values for a sentence about a gpumem that cannot be met.
---@param job conduct.Job
---@param ctx conduct.Context
---@return { need: integer, sizes: string[], unknown: string[], largest: integer }
function card_sizes.on_offer(job, ctx)
  local sizes, unknown, largest = {}, {}, 0
  for _, card in ipairs(ctx.cards) do
    local label = card.memory and ctx.text("{type} {memory:size}", card)
    table.insert(label and sizes or unknown, label or card.type)
    largest = card.memory or largest
  end
  return { need = job.gpu_mem, sizes = sizes, unknown = unknown, largest = largest }
end

---If the job names the largest card while a smaller one is free: the values for saying so.
---@param job conduct.Job
---@param ctx conduct.Context
---@return { named: string, type: string, memory: integer, largest: integer }?
function card_sizes.smaller_free(job, ctx)
  local named, largest
  for _, card in ipairs(ctx.cards) do
    largest = card.memory or largest
    if card.type == job.gpu_type then named = named or card end
  end
  if not named or not largest or named.memory ~= largest then return end
  for _, card in ipairs(ctx.cards) do
    if card.memory and card.memory < largest and ctx.can_start(card) then
      return { named = named.type, type = card.type, memory = card.memory, largest = largest }
    end
  end
end

---Whether the job's --mem-per-gpu was probably meant for the GPU's own memory.
---@param job conduct.Job
---@param ctx conduct.Context
---@return boolean?
function card_sizes.means_gpumem(job, ctx)
  local size = job.mem_per_gpu
  if job.gpu_type or job.cpus_per_gpu or (job.least_gpu_mem or size) >= size then return end
  for _, card in ipairs(ctx.cards) do
    local is_its_size = card.memory == size and size > 16 * 1024
    if (card.memory or 0) >= size and (is_its_size or conduct.listed(size, GPU_SIZES)) then
      return true
    end
  end
end

return card_sizes
