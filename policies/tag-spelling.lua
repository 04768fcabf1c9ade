-- A tag that is nearly right counts as it is. One that could mean something else gets its spelling.

---@type conduct.Policy
return {
  summary = "Gives the right spelling of a tag that is not understood",
  order = 15,
  pure = true,

  check = function(job, ctx)
    if job.meant_tag then
      ctx.warn("One of this job's tags is not understood, and has no effect.",
        "if you mean {tag}, write it that way", { tag = job.meant_tag })
    end
  end,
}
