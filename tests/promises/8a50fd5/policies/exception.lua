-- exception=<reason> waives the waivable rules, and the lab is told. The engine does both.
-- This rule sees to it that there is something to tell.

---@type conduct.Policy
return {
  summary = 'With --comment="exception=<reason>" a job may break the waivable rules, '
    .. "and the lab is told",
  why = "A rule may be set aside if the lab is told why.",
  order = 10,
  waivable = false,
  pure = true,

  check = function(job, ctx)
    if job.exception == "" then
      ctx.reject("This job claims an exception, but gives no reason.",
        'give one, as in --comment="exception=paper deadline on Friday"')
    end
  end,
}
