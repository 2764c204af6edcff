- id: skilldeck-check
  name: check skills
  description: Validates skills and plugin manifests with a released skilldeck.
  language: script
  entry: .ci/released check
  args: ["."]
  files: (^|/)(SKILL\.md|plugin\.json|marketplace\.json|\.skilldeck\.toml)$
  pass_filenames: false
