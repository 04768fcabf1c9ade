-- A card that a job holds and does not use is lost to everyone. nodecheck says which cards are
-- idle. One that it cannot see, or that works in bursts, is not.

-- How many cards the job answers for. A whole node brings cards that nobody asked for, and a
-- benchmark may be timing its smaller counts.
local function cards_wanted(job, held)
  local asked = job.gpus_asked + (job.gpus_elsewhere or 0)
  local wanted = (job.whole_nodes or job.component) and math.min(asked, held) or held
  return job.purpose == "benchmark" and math.min(wanted, 1) or wanted
end

local function likely_cause(job, ctx, memory)
  if job.interactive then return ctx.text("if you have finished for now, end the session") end
  if memory < 1024 then -- no more than the driver itself keeps
    return ctx.text("the program may have fallen back to the CPU: see that it is built for CUDA "
      .. "and finds the card. Prepare data in a job without GPUs")
  end
  return ctx.text("the program holds GPU memory, so it may be stuck, or waiting for data or for "
    .. "another process. Look at its output, and scancel it if it hangs")
end

---@type conduct.Policy
return {
  summary = "A job whose GPU does nothing for {warn_after} is told so",
  why = "Nobody else can use a GPU while a job holds it.",
  waivable = true,
  settings = { warn_after = conduct.duration("30m"), cancel_after = conduct.duration() },
  pure = true,

  watch = function(job, ctx)
    local warn_after, cancel_after = ctx.settings.warn_after, ctx.settings.cancel_after
    local held, idle, minutes, memory, may_work = #ctx.samples, 0, math.huge, 0, false
    for _, card in ipairs(ctx.samples) do
      if not card.idle then
        may_work = true
      elseif card.idle >= warn_after then
        idle, minutes = idle + 1, math.min(minutes, card.idle)
        memory = math.max(memory, card.memory or 0)
      end
    end
    if held - idle >= cards_wanted(job, held) or ctx.excused() then return end

    local values = { idle = idle, held = held, used = held - idle, minutes = minutes }
    if idle < held then
      if not may_work then return end -- the rest are idle too, and will soon be overdue
      return ctx.warn("This job has left {idle} of its {held} GPUs idle for {minutes:time}.",
        "most programs use one GPU unless they are told otherwise. Spread the work, or ask for "
          .. "--gpus={used} next time", values)
    end

    local text = ctx.text("This job has done nothing on a GPU for {minutes:time}.", values)
    local fix = likely_cause(job, ctx, memory)
    if not cancel_after or cancel_after == math.huge then return ctx.warn(text, fix) end
    ctx.reject(text, fix, { grace = cancel_after - warn_after, lasted = minutes })
  end,
}
