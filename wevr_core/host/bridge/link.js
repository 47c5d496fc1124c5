// The part of the bridge that both OpenCode lines share: load the team, and talk to the Python referee.
const [fs, os, path, url, crypto, childProcess] = ["fs", "os", "path", "url", "crypto", "child_process"].map((name) =>
  process.getBuiltinModule(`node:${name}`),
)
const FOLDER = path.resolve(path.dirname(fs.realpathSync(url.fileURLToPath(import.meta.url))), HOME)
const PYTHON_FLAGS = ["-P", "-X", "utf8", "-m"] // -P: never import from the folder that it starts in

// A server of Wevr's own has read its password by now. Nothing that it starts may inherit it.
if (process.env.WEVR_PRIVATE_SERVER) for (const name of ["WEVR_PRIVATE_SERVER", "OPENCODE_PASSWORD", "OPENCODE_SERVER_PASSWORD"]) delete process.env[name]

const read = (file) => fs.readFileSync(file, "utf8")
const hash = (text) => crypto.createHash("sha256").update(text).digest("hex").slice(0, 20)
const stamp = (files) => DIGEST + files.map((file) => fs.statSync(file, { throwIfNoEntry: false })?.ctimeMs)
const matches = (pattern, name) =>
  pattern === name || (/[*?]/.test(pattern) && new RegExp(`^${pattern.replace(/[^\w*?]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".")}$`).test(name))
const splitModel = (text) => {
  const [, providerID, id, variant] = /^([^/]+)\/([^#]+)#?(.+)?$/.exec(text)
  return { providerID, id, variant }
}
const ASSEMBLE = "Run `wevr assemble`."
const SESSIONS = 200
const [IDLE_START, PROMPTED_START, REQUESTED_START] = [5000, 20000, 400] // a prompt's timer matters only if no request follows
const asSession = ({ id, title, agent, parentID, time, directory, location }) =>
  ({ id, title: title ?? "", agent: agent ?? "", parent: parentID ?? null, updated: time.updated / 1000, directory: directory ?? location.directory })

function projectSettings(directory) {
  const isFile = (...parts) => fs.existsSync(path.join(...parts)) && fs.statSync(path.join(...parts)).isFile()
  const isTop = (folder) => isFile(folder, ".git") || isFile(folder, ".git", "HEAD")
  let root = directory
  while (!isTop(root) && root !== path.dirname(root)) root = path.dirname(root)
  return path.join(isTop(root) ? root : directory, "wevr.toml")
}

// The agents and the rules come as one value, so the rules enforced always match the agents loaded.
function loadTeam(directory) {
  const team = JSON.parse(read(path.join(FOLDER, "rules.json")))
  const assembly = path.join(FOLDER, "assembly.json")
  team.assembly = fs.existsSync(assembly) ? fs.readFileSync(assembly) : "" // only Python decodes it
  if (hash(team.assembly) !== team.assemblyHash) team.fault = `${assembly} is missing or changed. ${ASSEMBLE}`
  team.config = JSON.parse(read(path.join(FOLDER, "opencode.json")))
  for (const agent of Object.values(team.config.agent)) agent.prompt = read(path.join(FOLDER, agent.prompt.slice(6, -1)))
  const settings = projectSettings(directory)
  const stamped = (value, sources) => ({ ...value, sources, stamp: stamp(sources) })
  if (!fs.existsSync(settings)) return stamped(team, [settings])

  const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "wevr", `${hash(FOLDER + settings)}.json`)
  try {
    const cached = JSON.parse(read(cache))
    if (cached.stamp === stamp(cached.sources)) return cached
  } catch {} // no usable copy yet
  const args = [...PYTHON_FLAGS, "wevr_core.host.project", path.dirname(settings)]
  const made = childProcess.spawnSync(team.python, args, { cwd: FOLDER, encoding: "utf8", timeout: 30000, maxBuffer: 1 << 28, windowsHide: true })
  if (made.status !== 0) return { ...stamped(team, [settings]), fault: made.stderr?.trim() || `${made.error}. Run \`wevr doctor\`.` }
  const own = JSON.parse(made.stdout)
  const result = stamped(own, own.sources)
  try {
    fs.mkdirSync(path.dirname(cache), { recursive: true })
    fs.writeFileSync(cache, JSON.stringify(result))
  } catch {} // it is only a cache
  return result
}

class Link {
  // `host` holds the functions that the referee may call.
  constructor(directory, host, afterMending = "") {
    Object.assign(this, { directory, host, afterMending, held: [], open: new Set(), serial: 0, closed: false })
    this.load()
  }

  load() {
    this.stop()
    try {
      this.team = loadTeam(this.directory)
    } catch (error) {
      if (!this.team) throw error
      // The agents that OpenCode has stay guarded, and the user's own go on working.
      this.team.fault = `A file in ${FOLDER} cannot be read (${error.message}). ${ASSEMBLE}`
    }
    this.agents = new Map(Object.entries(this.team.agents).map(([id, rules]) => [id, { ...this.team.config.agent[id], ...rules }]))
    this.defaultAgent = this.team.config.default_agent
    this.startIn(IDLE_START)
  }

  get stale() {
    return Boolean(this.team.fault) || this.team.stamp !== stamp(this.team.sources)
  }

  // The user has an agent of their own with this primary's name.
  giveWay(id) {
    this.agents.set(`wevr-${id}`, this.agents.get(id))
    this.agents.delete(id)
    if (this.defaultAgent === id) this.defaultAgent = `wevr-${id}`
  }

  idOf(name) {
    return [...this.agents].find(([, agent]) => agent.name === name)?.[0] ?? name
  }

  shows(id, tool) {
    return this.agents.get(id).tools.some((pattern) => matches(pattern, tool))
  }

  rewrites(id, tool) {
    return this.agents.get(id).rewritten.includes(tool)
  }

  // Other agents are left alone, except that they cannot start one of Wevr's.
  refuseOutsider(target) {
    if (this.agents.has(target)) throw new Error(`${target} runs only as a step of its own Wevr workflow. Switch to that agent to use it.`)
  }

  // Python would slow OpenCode's own start. It starts when the user is typing or a model is thinking, or on demand.
  startIn(milliseconds) {
    clearTimeout(this.timer)
    this.timer = setTimeout(() => this.peer || this.closed || this.team.fault || this.start(), milliseconds).unref()
  }

  // Whether a new session's first request may go ahead of Python, and get any note a turn later.
  mayGoAhead(id) {
    const { mode, briefed } = this.agents.get(id)
    return !this.peer && !this.team.fault && mode === "primary" && !briefed
  }

  // Ask, in order, once Python has been started.
  askLater(method, params) {
    return this.peer || this.team.fault ? this.ask(method, params) : new Promise((resolve) => this.held.push(() => resolve(this.ask(method, params))))
  }

  start() {
    const child = childProcess.spawn(this.team.python, [...PYTHON_FLAGS, "wevr_core.host.server"], { cwd: FOLDER, windowsHide: true })
    const peer = (this.peer = { child, waiting: new Map(), send: (message) => child.stdin.write(JSON.stringify(message) + "\n") })
    let [partial, errors] = ["", ""]
    const gone = (why) => {
      if (this.peer === peer) this.peer = undefined
      const cause = errors.trim().split("\n").at(-1) || why
      const error = Object.assign(new Error(`Wevr's referee is not running (${cause}), so its agents cannot act. Tell the user to run \`wevr doctor\`.`), { gone: true })
      for (const { reject } of peer.waiting.values()) reject(error)
    }
    child.on("error", (error) => gone(error.message)).on("close", (code, signal) => gone(`it ended with ${signal ?? code}`))
    child.stdin.on("error", () => {}) // reported by `close`
    child.stderr.setEncoding("utf8").on("data", (text) => (errors = (errors + text).slice(-2000)))
    child.stdout.setEncoding("utf8").on("data", (text) => {
      const lines = text.split("\n")
      lines[0] = partial + lines[0]
      partial = lines.pop()
      for (const line of lines) if (line.startsWith("{")) this.receive(peer, JSON.parse(line))
    })
    peer.send({ directory: this.directory, rules: { ...this.team, assembly: String(this.team.assembly), config: undefined } })
    for (const send of this.held.splice(0)) send()
    return peer
  }

  async receive(peer, { id, method, params, result, error }) {
    if (!method) {
      const waiter = peer.waiting.get(id)
      peer.waiting.delete(id)
      return error === undefined ? waiter?.resolve(result) : waiter?.reject(new Error(error))
    }
    try {
      peer.send({ id, result: (await this.host[method](params)) ?? null })
    } catch (failure) {
      peer.send({ id, error: String(failure?.message ?? failure) })
    }
  }

  // The referee keeps its state on disk, so a request that its death cut short is safe to send once more.
  async ask(method, params, again = true) {
    if (this.team.fault) throw new Error(`Wevr's agents cannot act until this is mended:\n${this.team.fault}${this.afterMending}`)
    if (this.closed) throw new Error("Wevr was reloaded. Make the call again.")
    const [peer, id] = [this.peer ?? this.start(), ++this.serial]
    try {
      return await new Promise((resolve, reject) => {
        peer.waiting.set(id, { resolve, reject })
        peer.send({ id, method, params: { ...params, agent: this.agents.get(params.agent)?.name } })
      })
    } catch (error) {
      if (error.gone && again) return this.ask(method, params, false)
      throw error
    }
  }

  // Run a pack's tool or command. While it is open, `permit` puts a permission request to the user.
  async run(method, params, permit = () => {}) {
    const open = { session: params.session, permit }
    this.open.add(open)
    return this.ask(method, params, false).finally(() => this.open.delete(open))
  }

  permit({ session, action, resource }) {
    const open = [...this.open].findLast((open) => open.session === session)
    if (!open) throw new Error(`The user's rules ask before ${resource} is used, and only a tool call can ask.`)
    return open.permit(action, resource)
  }

  tell(method, params) {
    this.ask(method, params).catch(() => {}) // the next guarded call reports it
  }

  stop() {
    this.peer?.child.stdin.end()
    this.peer = undefined
  }

  close() {
    this.closed = true
    this.stop()
  }
}
