export const Skilldeck = async ({ directory }) => ({
  "command.execute.before": async (input, output) => {
    try {
      const text = await ask({
        hook_event_name: "command.execute.before",
        cwd: directory,
        session_id: input.sessionID,
        prompt: output.parts.map((part) => part.text ?? "").join("\n"),
      })
      if (text) output.parts.push({ type: "text", text, synthetic: true })
    } catch {}
  },

  "tool.execute.after": async (input, output) => {
    try {
      const readsSkill = input.tool === "read" && input.args.filePath.endsWith("SKILL.md")
      if (input.tool !== "skill" && !readsSkill) return
      const text = await ask({
        hook_event_name: "tool.execute.after",
        cwd: directory,
        session_id: input.sessionID,
        tool_name: input.tool,
        tool_input: { ...input.args, folder: output.metadata?.dir },
      })
      if (text) output.output += "\n\n" + text
    } catch {}
  },

  event: async ({ event }) => {
    try {
      if (event.type !== "session.idle") return
      const payload = { hook_event_name: event.type, cwd: directory, session_id: event.properties.sessionID }
      // `opencode run` exits without waiting for a promise.
      spawnSync(COMMAND[0], COMMAND.slice(1), { ...OPTIONS, input: JSON.stringify(payload) })
    } catch {}
  },
})
