-- A request that names no GPU type goes to the smallest free card that is enough. If it does not
-- start there after all, this runs again, with the type that it waited for in ctx.waited_for.

-- The smallest card on which the job could start now. One of unknown size is never guessed at.
local function free_card(job, ctx)
  if job.prefer then return end -- the user's own preference comes first
  local waited_for = ctx.waited_for
  for _, card in ipairs(ctx.cards) do
    if card.memory and card.type ~= waited_for and ctx.can_start(card) then return card end
  end
end

-- The cards that would hold the job, smallest first. Those that are down count only if all are.
local function fitting_cards(ctx)
  local kinds = ctx.candidates()
  local cards = conduct.filter(ctx.cards, function(card) return card.memory and ctx.fits(card) end)
  local up = conduct.filter(cards, function(card)
    local having = conduct.filter(kinds, function(kind) return kind.gpu_types[card.type] end)
    return ctx.nodes_up(having) >= ctx.fits(card)
  end)
  return #up > 0 and up or cards
end

-- A job stays with the card that it waits for, or it would go back and forth between two.
local function card_to_wait_for(ctx, cards)
  return conduct.filter(cards, function(card) return card.type == ctx.waited_for end)[1] or cards[1]
end

local function steer_strictly(job, ctx)
  local card = free_card(job, ctx)
  if card ~= ctx.cards[1] then
    local cards = fitting_cards(ctx)
    local smallest = conduct.filter(cards, function(it) return it.memory == cards[1].memory end)
    card = conduct.listed({ card }, smallest) or card_to_wait_for(ctx, smallest)
  end
  if not card then return end
  ctx.use_card(card)
  if job.gpus_per_job and job.nodes > 1 then -- it waits, rather than spread
    job.max_nodes = job.max_nodes or ctx.fits()
  end
end

local function steer(job, ctx)
  local need = job.gpu_mem
  local may_get_less = need and (job.least_gpu_mem or 0) < need
  if ctx.waited_for and not may_get_less then return end -- any card is better than more waiting

  local card = free_card(job, ctx)
  if card then return ctx.use_card(card) end
  if not may_get_less then return end

  -- It must wait. Leave it every card that is enough, if no node mixes those with smaller ones.
  local candidates = ctx.candidates()
  local safe = conduct.filter(candidates, function(kind) return kind.least_gpu_mem >= need end)
  card = #safe < #candidates and card_to_wait_for(ctx, fitting_cards(ctx))
  if card then return ctx.use_card(card) end
  if ctx.fits(safe) then ctx.keep_to(safe) end
end

local function refuse_need(job, ctx)
  local sizes, unknown, largest = {}, {}, 0
  for _, card in ipairs(ctx.cards) do
    local label = card.memory and ctx.text("{type} {memory:size}", card)
    table.insert(label and sizes or unknown, label or card.type)
    largest = card.memory or largest
  end
  local values = { need = job.gpu_mem, sizes = sizes, unknown = unknown, largest = largest }
  if #unknown > 0 then
    ctx.reject("No card that this job can use is known to have {need:size}. "
      .. "The size of {unknown} is not set.",
      "ask an administrator to add it under [gpu-memory] in conduct.conf", values)
  elseif job.gpu_mem > largest then
    ctx.reject("This job needs {need:size} on each GPU, and no card has that. On offer: {sizes}.",
      "use gpumem={largest:size} at most", values)
  else
    ctx.reject("This job needs {need:size} on each GPU, but its other options rule out the cards "
      .. "that have it. On offer: {sizes}.",
      "lower gpumem, its CPUs or its memory, or drop its GPU type, --nodelist, --constraint or "
        .. "--exclusive", values)
  end
end

local function warn_of_largest(job, ctx)
  local named, largest
  for _, card in ipairs(ctx.cards) do
    largest = card.memory or largest
    if card.type == job.gpu_type then named = named or card end
  end
  if not named or not largest or named.memory ~= largest then return end
  for _, card in ipairs(ctx.cards) do
    if card.memory and card.memory < largest and ctx.can_start(card) then
      return ctx.warn(
        "This job names the largest card, {named}, while {type} ({memory:size}) is free.",
        job.comment and "drop the type, or start its comment with gpumem={largest:size}"
          or "drop the type, or say what it needs: --comment=gpumem={largest:size}",
        { named = named.type, type = card.type, memory = card.memory, largest = largest })
    end
  end
end

-- Host memory comes in powers of two. These sizes, and those of the lab's large cards, are a GPU's.
local GPU_SIZES = { 11 * 1024, 24 * 1024, 40 * 1024, 48 * 1024, 80 * 1024 }

local function point_to_gpumem(job, ctx)
  local size = job.mem_per_gpu
  if job.gpu_type or job.cpus_per_gpu or (job.least_gpu_mem or size) >= size then return end
  for _, card in ipairs(ctx.cards) do
    local is_its_size = card.memory == size and size > 16 * 1024
    if (card.memory or 0) >= size and (is_its_size or conduct.listed(size, GPU_SIZES)) then
      return ctx.tell("--mem-per-gpu is the host's memory. For {size:size} on the GPU itself, "
        .. "add gpumem={size:size} to --comment.", { size = size })
    end
  end
end

---@type conduct.Policy
return {
  summary = "A job gets the smallest free GPU that is enough. Say what it needs with gpumem=20G",
  why = "Large cards are left to those who need them.",
  code = "gpus",
  order = 90,
  settings = { strict = false }, -- wait for the smallest card, rather than take a larger one
  pure = true,

  rewrite = function(job, ctx)
    if job.gpus_asked == 0 and not job.shares_gpu then return end
    if job.gpu_type or job.shares_gpu or job.whole_nodes then -- there is no card to choose
      if job.gpu_mem and ctx.fits() then ctx.keep_to(ctx.candidates()) end -- those with enough
    elseif ctx.settings.strict then
      steer_strictly(job, ctx)
    else
      steer(job, ctx)
    end
  end,

  check = function(job, ctx)
    if job.gpus_asked == 0 and not job.shares_gpu then return end
    local need, tag = job.gpu_mem, ctx.tag("gpumem")
    if need then
      if (job.least_gpu_mem or need) < need then refuse_need(job, ctx) end
    elseif tag then
      ctx.reject("The tag gpumem={tag} is not a size with a unit.",
        "write it as in --comment=gpumem=20G", { tag = tag })
    elseif job.gpu_type and ctx.event == "submit" and not job.role then
      warn_of_largest(job, ctx)
    elseif job.mem_per_gpu and ctx.event == "submit" then
      point_to_gpumem(job, ctx)
    end
  end,
}
