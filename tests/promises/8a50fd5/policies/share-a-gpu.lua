-- An array of small experiments need not take a card for each.

-- The memory of the smallest card that would do. The card that the job was steered to may be a
-- larger one that happens to be free, and filling that would keep it from those who need it.
local function smallest_card(job, ctx)
  if job.gpu_type then return job.least_gpu_mem end
  for _, card in ipairs(ctx.cards) do
    if ctx.fits(card) then return card.memory end
  end
end

---@type conduct.Policy
return {
  summary = "Small experiments run together on one GPU",
  why = "They finish sooner together, and leave cards free.",
  pure = true,

  check = function(job, ctx)
    if not job.array or ctx.event ~= "submit" then return end
    local need, tasks = job.gpu_mem, job.array_tasks or 0
    if not need or job.gpus_asked ~= 1 or job.shares_gpu then return end

    local card = smallest_card(job, ctx) or 0
    local together = math.min(card // need, tasks)
    if together < 2 then return end

    local first, last = (job.array .. "%"):match("^(%d+)%-(%d+)%%") -- such as 1-10 or 1-10%2
    ctx.warn(
      "Each of these {tasks} tasks needs {need:size}, so {together} fit on one {card:size} card.",
      first and "use --array={first}-{last}:{together} with gpumem={total:size} and {together} "
        .. "times the CPUs and memory, and run: for i in $(seq $SLURM_ARRAY_TASK_ID {last} "
        .. "| head -n {together}); do ./experiment $i & done; wait"
        or "start {together} in each task with &, and wait for them; ask for gpumem={total:size} "
        .. "and {together} times the CPUs and memory", {
        tasks = tasks, need = need, card = card, together = together, total = need * together,
        first = first, last = last,
      })
  end,
}
