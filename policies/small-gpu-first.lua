-- A request that names no GPU type goes to the smallest free card that is enough.

local card_sizes, steer = require("card-sizes"), require("steer")

local function refuse_need(ctx, values)
  if #values.unknown > 0 then
    ctx.reject("No card that this job can use is known to have {need:size}. "
      .. "The size of {unknown} is not set.",
      "ask an administrator to add it under [gpu-memory] in conduct.conf", values)
  elseif values.need > values.largest then
    ctx.reject("This job needs {need:size} on each GPU, and no card has that. On offer: {sizes}.",
      "use gpumem={largest:size} at most", values)
  else
    ctx.reject("This job needs {need:size} on each GPU, but its other options rule out the cards "
      .. "that have it. On offer: {sizes}.",
      "lower gpumem, its CPUs or its memory, or drop its GPU type, --nodelist, --constraint or "
        .. "--exclusive", values)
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
      steer.to_smallest(job, ctx)
    else
      steer.to_smallest_free(job, ctx)
    end
  end,

  check = function(job, ctx)
    if job.gpus_asked == 0 and not job.shares_gpu then return end
    local need, tag = job.gpu_mem, ctx.tag("gpumem")
    if need then
      if (job.least_gpu_mem or need) < need then
        refuse_need(ctx, card_sizes.on_offer(job, ctx))
      end
    elseif tag then
      ctx.reject("The tag gpumem={tag} is not a size with a unit.",
        "write it as in --comment=gpumem=20G", { tag = tag })
    elseif job.gpu_type and ctx.event == "submit" and not job.role then
      local values = card_sizes.smaller_free(job, ctx)
      if not values then return end
      ctx.warn("This job names the largest card, {named}, while {type} ({memory:size}) is free.",
        job.comment and "drop the type, or start its comment with gpumem={largest:size}"
          or "drop the type, or say what it needs: --comment=gpumem={largest:size}", values)
    elseif job.mem_per_gpu and ctx.event == "submit" and card_sizes.means_gpumem(job, ctx) then
      ctx.tell("--mem-per-gpu is the host's memory. For {size:size} on the GPU itself, "
        .. "add gpumem={size:size} to --comment.", { size = job.mem_per_gpu })
    end
  end,
}
