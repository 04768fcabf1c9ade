-- A job's time limit chooses its QOS. The three must exist in slurmdbd, open to every user.

---@type conduct.Policy
return {
  summary = "Jobs get the QOS {short_qos} up to {short_time}, {normal_qos} up to {normal_time}, "
    .. "and {long_qos} beyond",
  order = 75, -- after the rules that fill in a time limit, and before gpu-limit's exception_qos
  settings = {
    short_qos = "short",
    short_time = conduct.duration("1h"),
    normal_qos = "normal",
    normal_time = conduct.duration("1d"),
    long_qos = "long",
  },

  rewrite = function(job, ctx)
    local settings, time = ctx.settings, job.time_limit
    local ours = { settings.short_qos, settings.normal_qos, settings.long_qos }
    if not time or (job.qos and not conduct.listed(job.qos, ours)) then return end

    if time <= settings.short_time then
      job.qos = settings.short_qos
    elseif time <= settings.normal_time then
      job.qos = settings.normal_qos
    else
      job.qos = settings.long_qos
    end
  end,
}
