// OpenCode 1's hooks.
const HANDLED = "Wevr has answered this command." // throwing is the only way to spare a command its model call
const adviser = (name) => `wevr_consult:${name}` // asks in place of `task`, which Wevr's subagents are denied
// Only the shell's description names the user's shell, and the one temporary folder that needs no permission.
const LOCAL_FACTS = /OS: .*, Shell: .*|Use `.*` for temporary work outside the workspace\./g
const textOf = (parts) => parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored).map((part) => part.text).join("\n")
// A long result is cut before any hook sees it, and kept whole in a file.
const replyOf = ({ output, metadata }) => /<task_result>\n([^]*)\n<\/task_result>/.exec(metadata?.outputPath ? read(metadata.outputPath) : output)?.[1] ?? ""
const asTable = (rule) => (typeof rule === "string" ? { "*": rule } : (rule ?? {}))
const flatten = (permission) => Object.entries(asTable(permission)).flatMap(([key, rule]) => Object.entries(asTable(rule)).map((entry) => [key, ...entry]))
// A key keeps its first place, and the last match wins.
const endWith = (rules, last) => ({ ...Object.fromEntries(Object.entries(asTable(rules)).filter(([key]) => !(key in last))), ...last })
const lastRule = (rules, tool) => rules.findLast(([key]) => matches(key, tool))

function hostFunctions(client, state) {
  const call = async (request) => {
    const { data, error } = await request
    if (error) throw new Error(error.data?.message ?? JSON.stringify(error))
    return data
  }
  // Post to a session as the agent and on the model that it is already using.
  const post = (session, parts, { agent, noReply } = {}) => {
    const last = state.sessions.get(session)
    const body = { parts, noReply, agent: agent ?? last?.agent, model: last?.model, variant: last?.model.variant }
    return call(client.session[noReply ? "prompt" : "promptAsync"]({ path: { id: session }, body }))
  }
  return {
    post,
    abort: ({ session }) => call(client.session.abort({ path: { id: session } })),
    busy: ({ session }) => state.busy.has(session),
    remind: ({ session, text }) => post(session, [{ type: "text", text, synthetic: true }], { noReply: true }).then(() => null),
    notify: ({ text }) => call(client.tui.showToast({ body: { title: "Wevr", message: text, variant: "info", duration: 10000 } })),
    rules: ({ agent }) => state.rules(state.link.idOf(agent)),
    permit: (request) => state.link.permit(request),
    environment: () => process.env,
    session: async ({ session }) => {
      const { directory, parentID } = await call(client.session.get({ path: { id: session } }))
      return { directory, parent: parentID }
    },
    sessions: async () => (await call(client.session.list({ query: { scope: "project", limit: SESSIONS } }))).map(asSession),
    messages: async ({ session }) =>
      (await call(client.session.messages({ path: { id: session } }))).map(({ info, parts }) => ({
        role: info.role,
        text: textOf(parts),
        agent: info.agent ?? "",
        model: info.modelID ? `${info.providerID}/${info.modelID}` : "",
        calls: parts.filter((part) => part.type === "tool").map(({ tool, state }) => ({ tool, title: state.title ?? "", status: state.status, input: state.input })),
      })),
    consult: async ({ session, agent, text }) => {
      const { id } = await call(client.session.create({ body: { parentID: session, title: agent } }))
      const model = state.config.agent[agent].model ? undefined : state.sessions.get(session)?.model
      const { info, parts } = await call(client.session.prompt({ path: { id }, body: { agent, model, parts: [{ type: "text", text }] } }))
      if (info.error) throw new Error(`${agent} failed: ${info.error.data?.message ?? info.error.name}`)
      return textOf(parts)
    },
  }
}

// Layer Wevr's config under the user's. Rules are only ever added as denials or questions, or as copies of the user's own.
function layer(config, link, state) {
  const agents = (config.agent ??= {})
  for (const [id, { mode }] of [...link.agents]) {
    const theirs = agents[id]
    if (mode === "primary" && (theirs?.prompt || theirs?.description || theirs?.mode === "subagent")) link.giveWay(id)
  }
  const blocks = Object.fromEntries(Object.entries(agents).map(([id, agent]) => [id, flatten(agent.permission)]))
  const global = flatten(config.permission)
  state.config = config
  state.rules = (id) => [...global, ...(blocks[id] ?? [])]
  const denied = (id, tool) => lastRule(state.rules(id), tool)?.slice(1).join() === "*,deny"
  const deny = (names) => Object.fromEntries(names.map((name) => [name, "deny"]))
  // A new spelling of the key puts these last, and leaves the user's own rules for it in place.
  const hideSubagents = (id, names) => (denied(id, "task") || !names.length ? {} : { "tas?": deny(names) })

  const ours = [...link.agents].filter(([, agent]) => agent.mode === "subagent").map(([id]) => id)
  const others = Object.keys(agents).filter((id) => !link.agents.has(id))
  const hideTools = deny(link.team.tools.map(({ name }) => name))
  // The global rules hide Wevr's tools, unless the user's rules for an agent bring them back. Each rule slows each request.
  const hideAgain = (id) => (blocks[id]?.length ? hideTools : {})
  for (const id of new Set(["build", "plan", ...others.filter((id) => agents[id].mode !== "subagent" && !["general", "explore", "title", "summary", "compaction"].includes(id))]))
    agents[id] = { ...agents[id], permission: endWith(agents[id]?.permission, { ...hideSubagents(id, ours), ...hideAgain(id) }) }
  config.mcp = { ...link.team.config.mcp, ...config.mcp }
  const added = Object.keys(link.team.config.mcp ?? {}).filter((name) => config.mcp[name] === link.team.config.mcp[name])
  config.permission = endWith(config.permission, { ...hideTools, ...deny(added.map((name) => `${name}_*`)) })

  for (const [id, { name, tools, calls, permission, ...agent }] of link.agents) {
    const { question, ...denials } = permission
    const rules = endWith(agents[id]?.permission, { ...denials, ...hideAgain(id), ...deny(Object.keys(config.mcp).map((server) => `${server}_*`)) })
    for (const tool of tools.filter((tool) => link.team.tools.some(({ name }) => name === tool) || Object.keys(config.mcp).some((server) => tool.startsWith(`${server}_`)))) {
      delete rules[tool]
      rules[tool] = lastRule(state.rules(id), tool)?.[2] ?? "allow"
      for (const [key, , effect] of state.rules(id)) if (key !== tool && matches(tool, key)) (delete rules[key], (rules[key] = effect))
    }
    if (question) Object.assign(rules, { question: denied(id, "question") ? "deny" : "allow" }, hideSubagents(id, ["general", "explore", ...others, ...ours.filter((other) => !calls.includes(other))]))
    if (calls.length) rules[adviser("*")] = "ask"
    if (agents[id]?.model) delete agent.variant
    agents[id] = { ...agent, ...agents[id], mode: agent.mode, permission: rules }
  }
  if (link.defaultAgent && !agents[link.defaultAgent].disable) config.default_agent ??= link.defaultAgent
  for (const { name, description } of link.team.commands) {
    const id = config.command?.[name] ? `wevr-${name}` : name
    // OpenCode runs any !`command` in the arguments that it pastes in. This placeholder takes none of them.
    config.command = { ...config.command, [id]: { description, template: "$9999" } }
    state.commands.set(id, name)
  }
}

function refereeHooks(link, host, state) {
  const agentOf = (session) => state.sessions.get(session)?.agent
  // A message to another agent may be queued while the calls of the last request are still open.
  const callerOf = (session) => state.callers.get(session) ?? agentOf(session)
  const runCommand = async (session, command, text) => {
    const { show, primary, tell } = await link.run("command", { session, agent: agentOf(session), name: state.commands.get(command), text }).catch((error) => ({ show: error.message }))
    const parts = [{ type: "text", text: show, ignored: true }, ...(tell ? [{ type: "text", text: tell, synthetic: true }] : [])]
    // A message that is posted to a session at work would be taken as a new prompt.
    if (!tell && state.busy.has(session)) await host.notify({ text: show })
    else await host.post(session, parts, { agent: primary ? link.idOf(primary) : undefined, noReply: !tell })
    throw new Error(HANDLED)
  }
  return {
    "chat.message": async ({ sessionID: session }, { message, parts }) => {
      const { agent } = message
      state.sessions.set(session, message)
      link.startIn(PROMPTED_START)
      const isNew = state.unused.delete(session)
      const command = state.deferred.get(session)
      if (state.deferred.delete(session)) await command()
      if (!link.agents.has(agent)) return void (parts.every((part) => part.ignored) || state.outsiders.add(session))
      state.outsiders.delete(session)
      message.tools = { ...message.tools, ...Object.fromEntries([...state.tools].filter((tool) => !link.shows(agent, tool)).map((tool) => [tool, false])) }
      if (!textOf(parts)) return
      const ahead = isNew && link.mayGoAhead(agent)
      const asked = link[ahead ? "askLater" : "ask"]("message", { session, agent, text: textOf(parts) }).catch((error) => (host.notify({ text: error.message }).catch(() => {}), { note: error.message }))
      if (ahead) return void asked.then(({ note }) => note && host.post(session, [{ type: "text", text: note, synthetic: true }])).catch(() => {})
      const reply = await asked
      // The hand-over goes in only now: in a task's prompt, `@.env` would attach that file.
      if (reply.text) parts.find((part) => part.type === "text").text = reply.text
      if (reply.model) message.model = (({ id, ...rest }) => ({ ...rest, modelID: id }))(splitModel(reply.model))
      if (reply.note) parts.push({ id: `${parts.at(-1).id}w`, messageID: message.id, sessionID: session, type: "text", text: reply.note, synthetic: true })
    },
    "chat.params": async ({ sessionID: session, agent, message, model }) => {
      // A model with no price costs 0 here too, so only the user's own config can show that one is free.
      const priced = Boolean(model.cost?.input || model.cost?.output || state.config.provider?.[model.providerID]?.models?.[model.id]?.cost)
      const purpose = agent === "compaction" ? agent : undefined
      if (purpose || agent === message.agent) state.requests.set(session, { model: `${model.providerID}/${model.id}`, caller: agent, purpose, priced, window: model.limit?.context })
      if (agent !== message.agent) return // a title, summary or compaction
      state.sessions.set(session, message)
      state.callers.set(session, agent)
      if (link.agents.get(agent)?.mode === "primary") link.askLater("turn", { session, agent }).catch(() => {})
      link.startIn(REQUESTED_START)
    },
    // This hook does not say who is asking, so descriptions are shortened only while no other agent is at work.
    "tool.definition": async ({ toolID }, output) => {
      if (toolID !== "invalid") state.tools.add(toolID)
      const own = link.team.tools.find(({ name }) => name === toolID)
      if (own) output.jsonSchema = own.schema
      else if (state.busy.size && !state.outsiders.size && toolID in link.team.brief)
        output.description = [link.team.brief[toolID], ...(output.description.match(LOCAL_FACTS) ?? [])].join("\n")
    },
    "tool.execute.before": async ({ tool, sessionID: session, callID: call }, { args }) => {
      const agent = callerOf(session)
      if (!link.agents.has(agent)) return link.refuseOutsider(tool === "task" ? args.subagent_type : undefined)
      const input = tool === "invalid" ? null : await link.ask("before", { session, agent, tool, call, input: args })
      if (!input) return
      for (const key of Object.keys(args)) delete args[key]
      Object.assign(args, input)
    },
    "tool.execute.after": async ({ tool, sessionID: session, callID: call, args: input }, result) => {
      const agent = callerOf(session)
      if (!link.agents.has(agent) || !result) return
      if (!link.rewrites(agent, tool)) return link.tell("after", { session, agent, tool, call, input, size: result.output?.length ?? 0 })
      const output = tool === "task" ? replyOf(result) : result.output
      const asked = result.metadata?.background
        ? link.ask("failed", { session, agent, tool, call, input, error: "It was sent to the background." })
        : link.ask("after", { session, agent, tool, call, input, output, answers: result.metadata?.answers, exit: result.metadata?.exit })
      result.output = (await asked.catch((error) => error.message)) ?? result.output
    },
    "command.execute.before": async ({ command, sessionID: session, arguments: text }, { parts }) => {
      if (!state.commands.has(command)) return
      if (state.sessions.has(session)) return runCommand(session, command, text)
      // Only the message that follows says which agent and model the user is on, and a reply as another would switch them.
      state.deferred.set(session, () => runCommand(session, command, text))
      parts.length = 0
    },
    event: async ({ event: { type, properties: data } }) => {
      const session = data?.sessionID ?? data?.part?.sessionID ?? data?.info?.sessionID
      const [agent, part, status] = [callerOf(session), data?.part, type === "session.status" && data.status]
      const ours = link.agents.has(agent)
      if (type === "session.created" && !state.sessions.has(data.info.id)) state.unused.add(data.info.id)
      if (status?.type === "idle") [state.outsiders, state.callers].forEach((held) => held.delete(session))
      else if (status) (ours ? state.busy : state.outsiders).add(session)
      // A fork announces its copies of old steps too, before it has made any request.
      if (part?.type === "step-finish" && state.requests.has(session)) link.tell("usage", { session, agent, id: part.id, cost: part.cost, tokens: part.tokens, ...state.requests.get(session) })
      const finished = status?.type === "idle" && state.busy.delete(session)
      if (!ours) return
      if (part?.type === "tool" && part.state.status === "error") link.tell("failed", { session, agent, tool: part.tool, call: part.callID, input: part.state.input, error: part.state.error })
      if (type === "session.error" || type === "question.rejected") link.tell("interrupted", { session, agent })
      if (type === "session.compacted") link.tell("compacted", { session, agent })
      if (status?.type === "retry") link.tell("retry", { session, agent, failures: status.attempt, error: status.message })
      const text = finished && (await link.ask("idle", { session, agent }).catch(() => {}))
      if (text) await host.post(session, [{ type: "text", text, synthetic: true }]).catch(() => {})
    },
  }
}

export async function server({ client, directory }) {
  const state = { sessions: new Map(), callers: new Map(), requests: new Map(), unused: new Set(), deferred: new Map(), commands: new Map(), busy: new Set(), outsiders: new Set(), tools: new Set(["edit", "todowrite"]) }
  const host = hostFunctions(client, state)
  const link = (state.link = new Link(directory, host, "\nThen restart OpenCode."))
  // OPENCODE_CONFIG_DIR adds a second copy of this plugin to the global one. The later one takes over.
  const copies = (globalThis[Symbol.for("wevr")] ??= new Map())
  copies.get(directory)?.()
  const tool = (spec) => ({
    description: spec.description,
    args: spec.schema.properties,
    execute: async (input, { sessionID: session, agent, ask }) => {
      const permit = (action, resource) => ask({ permission: action === "delegate" ? adviser(resource) : action, patterns: [resource], always: [resource], metadata: {} })
      await permit(spec.name, "*")
      return link.run("tool", { session, agent, name: spec.name, input }, permit)
    },
  })
  const hooks = {
    ...refereeHooks(link, host, state),
    tool: Object.fromEntries(link.team.tools.map((spec) => [spec.name, tool(spec)])),
    config: async (config) => layer(config, link, state),
    dispose: async () => link.close(),
  }
  copies.set(directory, () => (link.close(), Object.keys(hooks).forEach((name) => delete hooks[name])))
  return hooks
}
