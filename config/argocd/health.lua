-- Argo CD's health check for a ChainIndexer. docs/chart.md says how to install it.
local status = obj.status or {}

if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the operator to see this spec" }
end
if obj.spec.suspend then
  return { status = "Suspended", message = "spec.suspend is set" }
end

local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end
local stalled, ready = conditions.Stalled, conditions.Ready

local function health(word, condition)
  local message = condition.reason
  if condition.message ~= nil and condition.message ~= "" then
    message = message .. ": " .. condition.message
  end
  return { status = word, message = message }
end

if stalled ~= nil and stalled.status == "True" then
  return health("Degraded", stalled)
end
if ready == nil then
  return { status = "Progressing", message = "Waiting for a status" }
end
if ready.status == "True" then
  return health("Healthy", ready)
end
-- The operator tries again after any other failure, so it may pass without an edit.
return health("Progressing", ready)
