-- A job names its project with --comment=project=NAME. The projects are the lines of projects.txt,
-- which may be written by hand or by another program: saving it reloads this rule.
local PROJECTS = conduct.lines("projects.txt")

---@type conduct.Policy
return {
  summary = "A job's project is one of those in projects.txt",
  why = "The cluster's use is reported by project.",
  code = "account",
  settings = { required = false },
  pure = true,

  check = function(_, ctx)
    local project = ctx.tag("project")

    if not project and ctx.settings.required then
      ctx.reject("This job names no project.", "add --comment=project=NAME")
    elseif project and not conduct.listed(project, PROJECTS) then
      ctx.reject("There is no project {project}.", "use one of {projects}",
        { project = project, projects = PROJECTS })
    end
  end,
}
