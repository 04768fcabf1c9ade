-- An array of small experiments need not take a card for each.

---@type conduct.Policy
return {
  summary = "Small experiments run together on one GPU",
  why = "They finish sooner together, and leave cards free.",
  pure = true,

  check = function(job, ctx)
    if not job.array or ctx.event ~= "submit" then return end
    local need, tasks = job.gpu_mem, job.array_tasks or 0
    if not need or job.gpus_asked ~= 1 or job.shares_gpu then return end

    local card = job.least_gpu_mem or 0
    local together = math.min(card // need, tasks)
    if together < 2 then return end
    ctx.warn(
      "Each of these {tasks} tasks needs {need:size}, so {together} fit on one {card:size} card.",
      "use --array=0-{last} --comment=gpumem={total:size} and run: for i in $(seq 0 {top}); "
        .. "do ./experiment $((SLURM_ARRAY_TASK_ID * {together} + i)) & done; wait", {
      tasks = tasks, need = need, together = together, card = card, total = need * together,
      last = (tasks - 1) // together, top = together - 1,
    })
  end,
}
