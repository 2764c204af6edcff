export default function (pi) {
  const about = (name, context) => ({
    hook_event_name: name,
    cwd: context.cwd,
    session_id: context.sessionManager.getSessionId(),
  })

  pi.on("before_agent_start", async (event, context) => {
    try {
      if (!event.prompt.startsWith("<skill name=")) return
      const text = await ask({ ...about("before_agent_start", context), prompt: event.prompt })
      if (text) return { message: { customType: "skilldeck", content: text, display: false } }
    } catch {}
  })

  pi.on("tool_result", async (event, context) => {
    try {
      if (event.toolName !== "read" || event.isError || !event.input.path.endsWith("SKILL.md")) return
      const text = await ask({ ...about("tool_result", context), tool_name: "read", tool_input: event.input })
      if (text) return { content: [...event.content, { type: "text", text }] }
    } catch {}
  })

  pi.on("agent_settled", async (event, context) => {
    try {
      await ask({ ...about("agent_settled", context), transcript_path: context.sessionManager.getSessionFile() })
    } catch {}
  })
}
