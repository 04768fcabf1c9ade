-- Chooses a card for a request that names no GPU type. If the job does not start there after all,
-- its rewrite runs again, with the type that it waited for in ctx.waited_for.

local steer = {}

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

---In a rewrite: gives the job the smallest card that is enough, even if it must wait for that.
---@param job conduct.Job
---@param ctx conduct.Context
function steer.to_smallest(job, ctx)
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

---In a rewrite: gives the job the smallest free card that is enough, if there is one.
---@param job conduct.Job
---@param ctx conduct.Context
function steer.to_smallest_free(job, ctx)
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

return steer
