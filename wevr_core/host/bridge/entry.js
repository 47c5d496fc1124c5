// Both lines load every file in the plugins folder, and each file slows the start. So this is the only one.
export default {
  id: "wevr",
  setup: (ctx) => ctx.tool && setup(ctx), // OpenCode 1 calls it too, without tools
  server: async (input) => (await import(url.pathToFileURL(path.join(FOLDER, "line1.js")).href)).server(input),
}
