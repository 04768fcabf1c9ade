-- A request that names no GPU type goes to the smallest free card that is enough. If it does not
-- start there after all, this runs again, with the type that it waited for in ctx.waited_for.

-- The smallest card that the job could start on now, and the smallest that would ever hold it.
local function choose(job, ctx, must_choose)
  local smallest
  for _, card in ipairs(ctx.cards) do
    local waited = card.type == ctx.waited_for
    if not card.memory then break end -- a card of unknown size is never guessed at
    if ctx.settings.strict and smallest and card.memory > smallest.memory then break end
    if not waited and not job.prefer and ctx.can_start(card) then return card end
    if must_choose and (waited or not smallest) and ctx.fits(card) then smallest = card end
  end
  return smallest
end

local function steer_untyped(job, ctx)
  local need, strict = job.gpu_mem, ctx.settings.strict
  local at_risk = need and (job.least_gpu_mem or 0) < need
  local card = (at_risk or strict or not ctx.waited_for) and choose(job, ctx, strict)
  if card then return ctx.use_card(card) end
  if not at_risk then return end

  -- It must wait. Leave it every card that is enough, if no node mixes those with smaller ones.
  local candidates = ctx.candidates()
  local safe = conduct.filter(candidates, function(kind) return kind.least_gpu_mem >= need end)
  card = #safe < #candidates and choose(job, ctx, true)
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
        "drop the type, or say what it needs: --comment=gpumem={largest:size}",
        { named = named.type, type = card.type, memory = card.memory, largest = largest })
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
    if not (job.gpu_type or job.shares_gpu or job.whole_nodes) then
      steer_untyped(job, ctx)
    elseif job.gpu_mem and ctx.fits() then
      ctx.keep_to(ctx.candidates()) -- those whose cards are enough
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
    end
  end,
}
