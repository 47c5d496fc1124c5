// OpenCode 2's hooks.
const ENV_PROBE = "wevr-environment-probe"
const textOf = (content) => (typeof content === "string" ? content : (content ?? []).map((part) => (part.type === "text" ? part.text : "")).join(""))

function hostFunctions(ctx, state) {
  const transcript = async (sessionID) => {
    const messages = await ctx.session.context({ sessionID })
    return (messages.data ?? messages).filter(({ type }) => ["user", "assistant", "compaction"].includes(type))
  }
  return {
    abort: ({ session }) => ctx.session.interrupt({ sessionID: session }),
    busy: ({ session }) => state.busy.has(session),
    remind: ({ session, text }) => ctx.session.synthetic({ sessionID: session, text, resume: false }),
    notify: ({ session, text }) => state.notify(session, text),
    // A command outside Wevr's sessions has no agent, and goes by the default agent's rules.
    rules: async ({ agent }) => {
      const agentID = agent ? state.link.idOf(agent) : (await ctx.agent.list()).data[0].id
      return (await ctx.agent.get({ agentID })).data.permissions.map((rule) => [rule.action, rule.resource, rule.effect])
    },
    permit: (request) => state.link.permit(request),
    // The service has the environment of whoever started it. Only its shell tool is given the client's.
    environment: async ({ session, agent }) => {
      const [command, shell] = [`${ENV_PROBE} ${crypto.randomUUID()}`, (await ctx.tool.list()).find(({ id }) => id === "shell")]
      const call = { sessionID: session, agent: state.link.idOf(agent), messageID: "msg_wevr", id: "wevr", signal: new AbortController().signal, progress() {} }
      await shell?.execute({ command }, call).catch(() => {})
      const found = state.probes.get(command)
      state.probes.delete(command)
      return found ?? process.env
    },
    session: async ({ session }) => {
      const { location, parentID } = await ctx.session.get({ sessionID: session })
      return { directory: location.directory, parent: parentID }
    },
    sessions: async () => (await ctx.session.list({ project: ctx.location.project.id, limit: SESSIONS })).data.map(asSession),
    messages: async ({ session }) =>
      (await transcript(session)).map(({ type, text, summary, agent, model, content }) => ({
        role: type === "user" ? type : "assistant",
        text: text ?? summary ?? textOf(content),
        agent: type === "compaction" ? type : (agent ?? ""),
        model: model ? `${model.providerID}/${model.id}` : "",
        calls: (content ?? []).filter((part) => part.type === "tool").map(({ name, state }) => ({ tool: name, title: "", status: state.status, input: state.input })),
      })),
    consult: async ({ session, agent, text }) => {
      const model = (await ctx.agent.get({ agentID: agent })).data.model ?? state.models.get(session)
      const { id: sessionID } = await ctx.session.create({ parentID: session, agent, title: agent, model })
      await ctx.session.prompt({ sessionID, text })
      await ctx.session.wait({ sessionID })
      const last = (await transcript(sessionID)).findLast(({ type }) => type === "assistant")
      if (!last || last.error) throw new Error(`${agent} failed: ${last?.error.message ?? "it gave no reply"}`)
      return textOf(last.content)
    },
  }
}

// Take up changed settings, but never under an agent that is at work.
async function freshen(ctx, link, state) {
  if (state.busy.size || !link.stale) return
  link.load()
  await Promise.all([ctx.agent, ctx.tool, ctx.command].map((domain) => domain.reload()))
}

// The user's config is applied after every plugin, so a name of theirs shows only once a table has been rebuilt.
const afterRebuild = (job) => void Promise.resolve().then(job).catch(() => {})

async function register(ctx, link, state) {
  await ctx.agent.transform((editor) => {
    afterRebuild(() => yieldAgents(ctx, link, editor))
    for (const [id, { mode, description, prompt, hidden, model, variant }] of link.agents)
      editor.update(id, (agent) => {
        Object.assign(agent, { mode, description, system: prompt, hidden: Boolean(hidden) })
        if (model) agent.model = { ...splitModel(model), variant }
        for (const action of ["execute", "skill"]) if (!link.shows(id, action)) agent.permissions.push({ action, resource: "*", effect: "deny" })
      })
    if (link.defaultAgent) editor.default(link.defaultAgent)
  })
  await ctx.tool.transform((editor) => {
    for (const { name, description, schema } of link.team.tools)
      editor.add({
        name,
        description,
        input: schema,
        options: { codemode: false },
        execute: async (input, { sessionID, agent, messageID, id }) => {
          const permit = (action, resource) =>
            ctx.permission.assert({ sessionID, agent, action: action === "delegate" ? "subagent" : action, resources: [resource], save: [resource], source: { type: "tool", messageID, id } })
          await permit(name, "*")
          return { content: await link.run("tool", { session: sessionID, agent, name, input }, permit) }
        },
      })
  })
  await ctx.command.transform((editor) => {
    afterRebuild(() => yieldCommands(ctx, link, state))
    for (const { name, description } of link.team.commands)
      editor.add({
        name: state.userCommands.has(name) ? `wevr-${name}` : name,
        description,
        execute: async ({ sessionID, prompt }) => {
          await freshen(ctx, link, state)
          const { agent } = await ctx.session.get({ sessionID })
          const { show, primary, tell } = await link.run("command", { session: sessionID, agent, name, text: prompt.text })
          if (primary && link.idOf(primary) !== agent) await ctx.session.switchAgent({ sessionID, agent: link.idOf(primary) })
          await ctx.session.synthetic({ sessionID, description: show, text: tell ?? `The user ran /${name}.`, resume: Boolean(tell) })
        },
      })
  })
  await ctx.mcp.transform((editor) => {
    for (const [name, { timeout, ...server }] of Object.entries(link.team.config.mcp ?? {}))
      if (!editor.get(name)) editor.set(name, { ...server, codemode: false, timeout: { startup: timeout, catalog: timeout, execution: timeout } })
  })
}

// All transforms of one rebuild edit the same table, so it holds the user's fields too.
async function yieldAgents(ctx, link, table) {
  const theirs = [...link.agents].filter(([id, ours]) => {
    const found = ours.mode === "primary" && !id.startsWith("wevr-") && table.get(id) // the user may have disabled it
    return found && (found.system !== ours.prompt || found.description !== ours.description || found.mode === "subagent")
  })
  for (const [id] of theirs) link.giveWay(id)
  if (theirs.length) await ctx.agent.reload()
}

async function yieldCommands(ctx, link, state) {
  const { data } = await ctx.command.list()
  const clashes = link.team.commands.filter(({ name, description }) => !state.userCommands.has(name) && data.some((c) => c.name === name && c.description !== description))
  for (const { name } of clashes) state.userCommands.add(name)
  if (clashes.length) await ctx.command.reload()
}

function briefSchema({ properties, items, ...schema }, texts) {
  const brief = ([name, { description, ...rest }]) => [name, { ...briefSchema(rest, texts), description: (texts[name] ?? description) || undefined }]
  return { ...schema, ...(items && { items: briefSchema(items, texts) }), ...(properties && { properties: Object.fromEntries(Object.entries(properties).map(brief)) }) }
}

function trimRequest(link, event) {
  const { tools, system } = event
  if (!link.agents.has(event.agent)) return link.team.tools.forEach(({ name }) => delete tools[name])
  for (const [name, tool] of Object.entries(tools))
    if (!link.shows(event.agent, name)) delete tools[name]
    else if (name === "shell" || name in link.team.brief) {
      // The shell's second sentence names the user's system and shell.
      const description = name === "shell" ? [link.team.brief.bash, /Commands run on [^]*?\.(?= |$)/.exec(tool.description)?.[0]].join(" ").trim() : link.team.brief[name]
      tools[name] = { ...tool, description, input: briefSchema(tool.input, link.team.briefParameters) }
    }
  const text = { type: "string" }
  if (tools.subagent) tools.subagent.input = { type: "object", properties: { agent: text, description: { ...text, description: "3-5 words" }, prompt: text }, required: ["agent", "description", "prompt"] }
  if (tools.question) {
    const { minItems, ...questions } = tools.question.input.properties.questions
    tools.question.input = { ...tools.question.input, properties: { questions } }
  }
  // A user's `*: allow` brings back the guides to tools that this agent does not have.
  const unused = [!tools.execute && "codemode", !tools.skill && "skill", !tools.execute && "mcp"].filter(Boolean)
  event.system = system.flatMap((part) => {
    const guides = (part.metadata?.experimental?.instructions ?? []).filter(({ key }) => unused.some((word) => key.startsWith(`core/${word}`)))
    if (!tools.execute && part.text.startsWith("When you create a worktree")) return []
    return { ...part, text: guides.reduce((rest, guide) => rest.replace(guide.text, ""), part.text).trim() }
  })
}

// A background command's output comes as a message of its own, which passes no tool hook.
async function maskNotices(link, { sessionID: session, agent, messages }) {
  if (!link.agents.has(agent)) return
  const isNotice = (part) => part.type === "text" && part.text.startsWith("<shell ")
  const mask = async (part) => (isNotice(part) ? { ...part, text: await link.ask("mask", { session, text: part.text }).catch((error) => error.message) } : part)
  for (const [index, message] of messages.entries())
    if (message.role === "user" && message.content.some(isNotice)) messages[index] = { ...message, content: await Promise.all(message.content.map(mask)) }
}

async function referee(ctx, link, state) {
  await ctx.shell.hook("create.before", ({ command, env }) => {
    if (!command.startsWith(ENV_PROBE)) return
    state.probes.set(command, env)
    throw new Error("Only the environment was wanted.")
  })
  await ctx.session.hook("prompt", async ({ sessionID: session, prompt }) => {
    link.startIn(PROMPTED_START)
    const info = await ctx.session.get({ sessionID: session })
    wakeMeter(info)
    if (!info.parentID) {
      delete state.catalog // prices and limits may have changed too
      await freshen(ctx, link, state)
    }
    const agent = info.agent ?? (await ctx.agent.list()).data[0]?.id
    if (!link.agents.has(agent)) return
    const ahead = link.mayGoAhead(agent) && !amounts(info).some(Boolean)
    const heard = link[ahead ? "askLater" : "ask"]("message", { session, agent, text: prompt.text })
      .catch((error) => ({ note: error.message, fault: error.message }))
      .then(async ({ text, note, fault }) => {
        if (text) prompt.text = text
        if (note) await ctx.session.synthetic({ sessionID: session, text: note, description: fault, resume: ahead })
      })
    if (ahead) heard.catch(() => {})
    else await heard
  })
  await ctx.session.hook("context", (event) => {
    state.agents.set(event.sessionID, event.agent)
    state.models.set(event.sessionID, event.model)
    if (link.agents.has(event.agent)) state.busy.add(event.sessionID)
    if (link.agents.get(event.agent)?.mode === "primary") link.askLater("turn", { session: event.sessionID, agent: event.agent }).catch(() => {})
    link.startIn(REQUESTED_START)
    trimRequest(link, event)
    return maskNotices(link, event)
  })
  await ctx.session.hook("compaction", (event) => maskNotices(link, { ...event, agent: state.agents.get(event.sessionID) ?? event.agent }))
  await ctx.session.hook("model.request", (event) => meterRequest(ctx, event).catch(() => {})) // counting never stops a request
  await ctx.tool.hook("execute.before", async (event) => {
    const { sessionID: session, agent, tool, id: call, input } = event
    if (!link.agents.has(agent)) return link.refuseOutsider(tool === "subagent" ? input?.agent : undefined)
    event.input = (await link.ask("before", { session, agent, tool, call, input })) ?? input
  })
  await ctx.tool.hook("execute.after", async (event) => {
    const { sessionID: session, agent, tool, id: call, input, result } = event
    if (!link.agents.has(agent)) return
    const running = tool === "subagent" && result && result.metadata?.status !== "completed"
    if (!result || running) {
      const text = await link.ask("failed", { session, agent, tool, call, input, error: running ? "It was sent to the background." : event.error.message }).catch(() => {})
      if (text && running) event.result = { ...result, content: text }
      else if (text) event.error = new event.error.constructor({ message: text })
      return
    }
    const output = tool === "subagent" ? result.output.output : textOf(result.content)
    if (!link.rewrites(agent, tool)) return link.tell("after", { session, agent, tool, call, input, size: output.length })
    const content = await link.ask("after", { session, agent, tool, call, input, output, answers: result.metadata?.answers, exit: result.metadata?.exit }).catch((error) => error.message)
    if (content !== null) event.result = { ...result, content }
  })
  await ctx.session.hook("experimental.idle", async ({ sessionID: session }) => {
    const agent = state.agents.get(session)
    const text = link.agents.has(agent) && (await link.ask("idle", { session, agent }).catch(() => {}))
    if (text) await ctx.session.synthetic({ sessionID: session, text })
  })
}

// OpenCode announces a turn's usage by itself, and a title's or a summary's only as a rise in the session's totals.
// A turn's own rise may come before or after it, so a rise counts only between turns. The meters outlive a reload of the plugin.
const meters = (globalThis[Symbol.for("wevr.meters")] ??= new Map())
const amounts = ({ cost, tokens: { input, output, reasoning, cache } }) => [cost, input, output, reasoning, cache.read, cache.write]
const minus = (left, right) => left.map((value, index) => value - right[index])

// While a session was idle here, another process may have gone on with it, and has counted that itself.
function wakeMeter(info) {
  const [total, meter] = [amounts(info), meters.get(info.id)]
  if (!meter) meters.set(info.id, { counted: total, total })
  else if (meter.idle) Object.assign(meter, { idle: false, counted: meter.counted.map((value, index) => Math.max(value, total[index])) })
}

async function meterRequest(ctx, { sessionID, agent, model, kind }) {
  if (kind === "generate") return
  if (!meters.has(sessionID) || meters.get(sessionID).idle) wakeMeter(await ctx.session.get({ sessionID }))
  const request = { model: `${model.providerID}/${model.id}`, caller: agent, purpose: kind === "primary" ? undefined : kind }
  Object.assign(meters.get(sessionID), { directory: ctx.location.directory, [request.purpose ? "aside" : "turn"]: request })
}

async function meterEvent(ctx, link, state, { id, type, data }) {
  const [session, meter] = [data.sessionID, meters.get(data.sessionID)]
  if (meter?.directory !== link.directory) return
  const report = async (id, request, used) => {
    const [cost, input, output, reasoning, read, write] = used
    const tokens = { input, output, reasoning, cache: { read, write } }
    meter.counted = meter.counted.map((value, index) => value + used[index])
    state.catalog ??= (await ctx.model.list()).data
    const known = state.catalog.find(({ providerID, id }) => `${providerID}/${id}` === request.model)
    const facts = { priced: Boolean(known?.cost.length), window: known?.limit.context }
    link.tell("usage", { session, agent: state.agents.get(session) ?? request.caller, id, cost: Number(cost.toFixed(12)), tokens, ...request, ...facts })
  }
  if (type === "session.usage.updated") meter.total = amounts(data)
  else Object.assign(meter, { stepping: type === "session.step.started", idle: type.startsWith("session.execution.") })
  if (type.startsWith("session.step.") && data.tokens) await report(id, meter.turn, amounts(data))
  const [cost, ...rise] = minus(meter.total, meter.counted)
  if (!meter.stepping && Math.min(...rise) >= 0 && Math.max(...rise) > 0) await report(`${id}+`, meter.aside ?? meter.turn, [cost, ...rise])
}

// Every instance hears every directory's events. The sessions of this one are those that it has made a request for.
async function listen(ctx, link, state, signal) {
  const tell = (method, { sessionID: session }, more) => link.agents.has(state.agents.get(session)) && link.tell(method, { session, agent: state.agents.get(session), ...more })
  const meter = (event) => meterEvent(ctx, link, state, event)
  const ended = (event) => (state.busy.delete(event.data.sessionID), meter(event))
  const interrupted = (event) => (tell("interrupted", event.data), ended(event))
  const handlers = {
    "session.step.started": meter,
    "session.step.ended": meter,
    "session.step.failed": meter,
    "session.usage.updated": meter,
    "session.execution.succeeded": ended,
    "session.execution.failed": interrupted,
    "session.execution.interrupted": interrupted,
    "session.retry.scheduled": ({ data }) => tell("retry", data, { failures: data.attempt - 1, error: data.error.message }),
    "session.compaction.ended": ({ data }) => tell("compacted", data),
  }
  // Without `types`, OpenCode would encode every event for this plugin, each streamed word included.
  for await (const event of ctx.event.subscribe({ types: Object.keys(handlers), signal }))
    try {
      await handlers[event.type](event)
    } catch {} // one failure must not end the listening
}

async function setup(ctx) {
  const state = { agents: new Map(), models: new Map(), probes: new Map(), busy: new Set(), userCommands: new Set() }
  const link = (state.link = new Link(ctx.location.directory, hostFunctions(ctx, state)))
  const object = { type: "object" }
  const api = { id: "wevr", methods: { fault: { input: object, output: object } }, events: { toast: { schema: object } } }
  const rpc = await ctx.rpc.register(api, { fault: async () => ({ message: link.team.fault ?? "" }) })
  state.notify = (session, message) => rpc.events.emit("toast", { session, message })
  // The guard comes first, so that no failure can leave an agent without it.
  await referee(ctx, link, state)
  await register(ctx, link, state)
  const stop = new AbortController()
  listen(ctx, link, state, stop.signal).catch(() => {})
  return () => (stop.abort(), link.close())
}
