// Written by `skilldeck hook install`, and removed by `skilldeck hook uninstall`.
// It gives the model a skill's learnings, and lets skilldeck look for corrections after a turn.
// An exception would abort the skill, so every failure here means "nothing to add".
import { execFile, spawnSync } from "node:child_process"

const COMMAND = @COMMAND@
const OPTIONS = { timeout: @TIMEOUT@, killSignal: "SIGKILL", maxBuffer: 16 << 20 }

function ask(payload) {
  return new Promise((resolve) => {
    try {
      const child = execFile(COMMAND[0], COMMAND.slice(1), OPTIONS, (error, reply) => {
        resolve(error ? "" : reply.trim())
      })
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify(payload))
    } catch {
      resolve("")
    }
  })
}
